"""Asks Prometheus what Grafana would, for the shipped dashboards."""

import json
import re
import time
import urllib.error

from rig import ROOT, wait_until

DASHBOARDS = {path.stem: json.loads(path.read_text())
              for path in (ROOT / "dashboards/json").glob("*.json")}
# Panels with these series need a scene of their own, and so have their own test.
SCENES = {
    "jobs": r'"jobs"|_host_job_',
    "phy": r'"phy"|_(phy|module|node_(hardware|temperature|fan|power_supply))_',
    "routes": r'"(routes|partitions)"|_routes{|_pairs|_fabric_(credit_loop|last_reroute|partition'
              r"|congestion|(port_)?(pkeys|ipoib_group))_",
}


def expect(observe, expected):
    """Waits for it, and shows the difference if it does not come."""
    try:
        wait_until(lambda: observe() == expected, expected)
    except AssertionError:
        assert (found := observe()) == expected, found


class Page:
    """A dashboard with its variables set as Grafana would, or as `chosen` in its address."""

    def __init__(self, prometheus, uid, **chosen):
        self.prometheus = prometheus
        self.panels = {panel["title"]: panel for panel in DASHBOARDS[uid]["panels"]
                       if panel["type"] != "row"}
        self.marks = {mark["name"]: mark
                      for mark in DASHBOARDS[uid].get("annotations", {}).get("list", [])}
        self.values = {"__rate_interval": "1m", "__range": "2m", "__interval": "250ms"}
        self.options = {}
        self.variables = [variable for variable in DASHBOARDS[uid]["templating"]["list"]
                          if variable["type"] == "query"]
        for variable in self.variables:
            self.set(variable, chosen.get(variable["name"]))

    def refresh(self, query):
        """Grafana asks again for the hidden variables at each refresh."""
        for variable in self.variables:
            if variable.get("hide") and re.search(rf"\${{?{variable['name']}", query):
                self.set(variable, None)

    def set(self, variable, choice):
        options = self.options[variable["name"]] = self.options_of(variable)
        choice = choice or variable.get("current", {}).get("value") or min(options, default="")
        if choice == "$__all":
            value = variable.get("allValue") or f"({'|'.join(options)})"
        else:
            (value,) = choice if isinstance(choice, list) else [choice]
            assert value in options or not value
        self.values[variable["name"]] = value

    def options_of(self, variable):
        """Texts by their values."""
        query = self.fill(variable["query"])
        if found := re.fullmatch(r"label_values\((.+), (\w+)\)", query):
            values = self.prometheus.get(f"label/{found[2]}/values", **{"match[]": found[1]})
            return dict(zip(values, values))
        results = self.prometheus.query(re.fullmatch(r"query_result\((.+)\)", query)[1])
        lines = ["{%s} 1 0" % ",".join(f'{name}="{text}"' for name, text in labels.items())
                 for labels, _ in results]
        pattern = variable["regex"].strip("/").replace("(?<", "(?P<")
        return dict(re.search(pattern, line).group("value", "text") for line in lines)

    def fill(self, text):
        text = re.sub(r"\${(\w+):pipe}", lambda name: self.values[name[1]].strip("()"), text)
        return re.sub(r"\$([a-z_]+)", lambda name: self.values[name[1]], text)

    def ask(self, target):
        """A list of (labels, latest value)."""
        query = self.fill(target["expr"])
        try:
            if target["instant"]:
                return self.prometheus.query(query)
            now = time.time()
            lines = self.prometheus.get("query_range", query=query, start=now - 2, end=now, step=1)
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{query}: {error.read()}")
        return [(line["metric"], float(line["values"][-1][1])) for line in lines["result"]]

    def rows(self, title, *labels, target=0):
        target = self.panels[title]["targets"][target]
        self.refresh(target["expr"])
        return sorted((*(row.get(label) for label in labels), value)
                      for row, value in self.ask(target))

    def numbers(self, *titles):
        return [value for title in titles for value, in self.rows(title)]

    def absent_series(self, place, target):
        """One side of an `or` could hide that the other has a wrong name or matcher."""
        anywhere = re.sub(r', (guid|port|instance)=~?"\$[^"]+"', "", target["expr"])
        for selector in set(re.findall(r"\w+{.*?}", self.fill(anywhere))):
            if not self.prometheus.query(selector):
                yield f"{place}: nothing is {selector}"

    def marked(self):
        """The tags of the marks that each annotation would draw now, if it draws any."""
        return {name: sorted(tuple(labels[tag] for tag in mark["tagKeys"].split(","))
                             for labels, value in results if value > 0)
                for name, mark in self.marks.items()
                if (results := self.ask({**mark, "instant": True}))}

    def gaps(self, scene=None):
        """What is missing in the panels that need one of SCENES, or else in the others."""
        for name, mark in ({} if scene else self.marks).items():
            yield from self.absent_series(name, mark)
        panels = {title: panel for title, panel in self.panels.items() if scene_of(panel) == scene}
        for name, options in self.options.items():
            if panels and not options:
                yield f"the variable {name} has no options"
        for title, panel in panels.items():
            for target in panel["targets"]:
                place = f"{title}, query {target['refId']}"
                yield from self.absent_series(place, target)
                results = self.ask(target)
                if not results:
                    yield f"{place}: no data"
                for label in labels_shown(panel, target):
                    if not any(label in labels for labels, _ in results):
                        yield f"{place}: no label {label}"


def scene_of(panel):
    return next((scene for scene, series in SCENES.items() for target in panel["targets"]
                 if re.search(series, target["expr"])), None)


def labels_shown(panel, target):
    """Those in its legend, its columns and its links."""
    labels = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
    labels.update(re.findall(r"__data\.fields\.(\w+)", json.dumps(panel)))
    for transformation in panel.get("transformations", []):
        labels.update(transformation["options"]["indexByName"])
    return labels - {"Value"}
