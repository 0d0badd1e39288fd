/* A cabling plan, and then a fabric that is verified and watched against it. */
#include "exporter/topology/text.h"
#include "exporter/verify/compare.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"
#include "tests/unit/scratch.h"

static void require_valid_findings(const struct cabling_plan *plan)
{
    struct findings findings = plan_compare(plan, world.topology);
    struct buf text = {0};

    REQUIRE(findings.correct <= findings.planned && findings.planned <= plan->cable_count);
    REQUIRE(findings_verdict(&findings) != PLAN_OK ||
            (findings.planned > 0 && findings.correct == findings.planned));
    findings_put_json(&findings, &text);
    require_json(json_loads(buf_str(&text), JSON_REJECT_DUPLICATES, NULL));
    findings_put_table(&findings, &text);
    findings_put_csv(&findings, &text);
    require_clean_text(text.data, text.length);
    buf_fini(&text);
    findings_fini(&findings);
}

/* Whatever a node is called, the plan that ibwatch writes matches the fabric that it is from. */
static void require_round_trip(void)
{
    struct cabling_plan *plan;
    struct buf text = {0};
    struct error error;

    require_clean_source(topology_text_new(world.topology, TOPOLOGY_CSV), &text);
    REQUIRE_EXPLAINED(cabling_plan_parse("written", buf_str(&text), &plan, &error) == 0,
                      error.text);

    struct findings findings = plan_compare(plan, world.topology);
    for (size_t i = 0; i < findings.count; i++)
        REQUIRE_EXPLAINED(findings.items[i].problem == PROBLEM_UNCHECKED, buf_str(&text));
    findings_fini(&findings);
    cabling_plan_free(plan);
    buf_fini(&text);
}

void fuzz(char *input, size_t length)
{
    struct cabling_plan *plan;
    struct error error;

    if (cabling_plan_load(scratch_write_bytes("plan.csv", input, length), &plan, &error))
        return;
    world_begin();
    /* The router takes the plan's last name. */
    COPY_TEXT(world.nodes[7]->description, plan->names[plan->name_count - 1].text);
    world_set("fabric.topology", scratch_path("plan.csv"));
    world_set("fabric.counters", "*error*,link_downed");
    world_sweep(true);
    require_valid_findings(plan);
    require_round_trip();
    world_end();
    cabling_plan_free(plan);
}
