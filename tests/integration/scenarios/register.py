"""Decorators that play a story and keep its world under the story's name."""

from world import World

SCENARIOS = {}


def scenario(story, name=None):
    world = SCENARIOS[name or story.__name__] = World()
    world.quiet_for(4)
    story(world)
    return story


def on_port_and_cable(story):
    for link in "port", "cable":
        scenario(lambda world: story(world, getattr(world, link)), f"{story.__name__}_on_{link}")
