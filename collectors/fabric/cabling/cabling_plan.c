#include "collectors/fabric/cabling/cabling_plan.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/cabling/directory.h"
#include "collectors/fabric/cabling/rows.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

struct builder {
    struct cabling_plan *plan;
    size_t name_capacity;
    size_t cable_capacity;
    json_t *name_indexes; /* by key */

    /* For each name, the ports that rows have had so far. */
    struct claims {
        struct claim {
            uint32_t cable;
            uint8_t port;
        } * items;
        size_t count;
        size_t capacity;
    } * claims;
    size_t claims_capacity;
};

/* As a spreadsheet writes a number: 200, 200.00, 2,5 or 2.00E+02. Returns what follows the number,
 * or NULL. */
static const char *take_thousandths(const char *cell, uint64_t *thousandths)
{
    struct short_text copy;
    char *end;

    COPY_TEXT(copy.text, cell);
    if ((end = strchr(copy.text, ',')))
        *end = '.';

    double number = strtod(copy.text, &end);
    if (!isdigit((unsigned char)*cell) || number > UINT32_MAX)
        return NULL;
    *thousandths = (uint64_t)llround(number * 1000);
    return cell + (end - copy.text);
}

static struct link_mode parse_rate(const char *cell)
{
    static const char *const units[] = {"", "G", "Gb", "Gb/s", "Gbps", "Gbit/s", "Gb/sec", NULL};
    uint64_t mbps;
    unsigned unit;
    const char *rest = take_thousandths(cell, &mbps);

    if (rest && parse_choice(rest + (*rest == ' '), units, &unit))
        return link_mode_by_nominal(mbps);
    return link_speed_by_name(cell) ? (struct link_mode){4, link_speed_by_name(cell)}
                                    : link_mode_parse(cell);
}

static uint32_t index_of_name(struct builder *builder, const char *text)
{
    struct cabling_plan *plan = builder->plan;
    char *key = name_key(text);
    json_t *known = json_object_get(builder->name_indexes, key);

    if (known) {
        free(key);
        return (uint32_t)json_integer_value(known);
    }
    json_object_set_new_nocheck(builder->name_indexes, key,
                                json_integer((json_int_t)plan->name_count));
    plan->names =
        mem_grow(plan->names, &builder->name_capacity, plan->name_count + 1, sizeof(*plan->names));
    builder->claims = mem_grow(builder->claims, &builder->claims_capacity, plan->name_count + 1,
                               sizeof(*builder->claims));
    builder->claims[plan->name_count] = (struct claims){0};
    plan->names[plan->name_count] = (struct planned_name){mem_strdup(text), key, 0};
    return (uint32_t)plan->name_count++;
}

/* The port's column follows the node's. */
static int take_end(struct builder *builder, const struct plan_row *row, enum plan_column column,
                    struct planned_end *end, struct error *error)
{
    const char *name = row->cells[column];
    const char *port = row->cells[column + 1];
    uint64_t thousandths = 0;
    const char *rest = take_thousandths(port, &thousandths);

    name += name[0] == '\'' && text_looks_like_formula(name + 1);
    if (!*name || !*port)
        return error_set(
            error,
            "the cell in the column %s is empty; each row below the header has to be a cable",
            plan_column_names[*name ? column + 1 : column]);
    if (strlen(name) > PLAN_NAME_LIMIT)
        return error_set(error, "%s: the name is longer than the limit of %d bytes",
                         plan_column_names[column], PLAN_NAME_LIMIT);
    if (!rest || *rest || thousandths % 1000 || !thousandths || thousandths / 1000 >= UINT8_MAX)
        return error_set(error,
                         "%s: expected a port number from 1 to 254, as ibnetdiscover prints it, "
                         "but got \"%.40s\"",
                         plan_column_names[column + 1], port);
    *end = (struct planned_end){index_of_name(builder, name), (uint8_t)(thousandths / 1000)};
    return 0;
}

static bool is_same_end(struct planned_end one, struct planned_end other)
{
    return one.name == other.name && one.port == other.port;
}

static void claim_end(struct builder *builder, struct planned_end end, size_t cable)
{
    struct claims *claims = &builder->claims[end.name];

    claims->items =
        mem_grow(claims->items, &claims->capacity, claims->count + 1, sizeof(*claims->items));
    claims->items[claims->count++] = (struct claim){(uint32_t)cable, end.port};
}

/* NULL if no row has had the port yet. */
static struct planned_cable *cable_at(const struct builder *builder, struct planned_end end)
{
    const struct claims *claims = &builder->claims[end.name];

    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].port == end.port)
            return &builder->plan->cables[claims->items[i].cable];
    return NULL;
}

/* Whether two rows may mean one port, as "node7" and "node7 mlx5_0" do. */
static bool may_be_same_end(const struct cabling_plan *plan, struct planned_end one,
                            struct planned_end other)
{
    const char *key = plan->names[one.name].key;
    const char *other_key = plan->names[other.name].key;

    return one.port == other.port &&
           (name_key_fits(key, other_key) || name_key_fits(other_key, key));
}

/* An earlier row has the port of `cable->ends[side]`, so the row has to be the same cable. */
static int merge_cable(struct builder *builder, struct planned_cable *earlier,
                       const struct planned_cable *cable, size_t side, struct error *error)
{
    const struct cabling_plan *plan = builder->plan;
    struct planned_end near = cable->ends[side];
    struct planned_end far = cable->ends[!side];
    bool near_is_first =
        !is_same_end(earlier->ends[1], near) && may_be_same_end(plan, earlier->ends[0], near);
    struct planned_end *earlier_far = &earlier->ends[near_is_first];
    const struct planned_cable *at_far = cable_at(builder, far);

    if (!may_be_same_end(plan, *earlier_far, far))
        return error_set(
            error,
            "line %u already cables %s port %u to %s port %u; either one row is wrong, "
            "or the name is ambiguous and needs its adapter, as in \"node007 mlx5_0\"",
            earlier->line, plan->names[near.name].text, near.port,
            plan->names[earlier_far->name].text, earlier_far->port);
    if (at_far && at_far != earlier)
        return error_set(error, "line %u already cables %s port %u elsewhere", at_far->line,
                         plan->names[far.name].text, far.port);
    if (earlier->rate.lanes && cable->rate.lanes &&
        link_mode_nominal_mbps(earlier->rate) != link_mode_nominal_mbps(cable->rate))
        return error_set(error, "line %u gives the same cable another rate", earlier->line);
    if (cable->rate.lanes)
        earlier->rate = cable->rate;
    /* The longer name says more. */
    if (strlen(plan->names[far.name].key) > strlen(plan->names[earlier_far->name].key)) {
        *earlier_far = far;
        claim_end(builder, far, (size_t)(earlier - plan->cables));
    }
    return 0;
}

static int add_cable(struct builder *builder, const struct planned_cable *cable,
                     struct error *error)
{
    struct cabling_plan *plan = builder->plan;

    for (size_t side = 0; side < 2; side++) {
        struct planned_cable *earlier = cable_at(builder, cable->ends[side]);

        if (earlier)
            return merge_cable(builder, earlier, cable, side, error);
    }
    if (plan->cable_count == PLAN_CABLE_LIMIT)
        return error_set(error, "more than the limit of %d cables", PLAN_CABLE_LIMIT);
    for (size_t side = 0; side < 2; side++)
        claim_end(builder, cable->ends[side], plan->cable_count);
    plan->cables =
        mem_grow(plan->cables, &builder->cable_capacity, plan->cable_count + 1, sizeof(*cable));
    plan->cables[plan->cable_count++] = *cable;
    return 0;
}

static int take_row(void *builder, const struct plan_row *row, struct error *error)
{
    struct planned_cable cable = {.rate = parse_rate(row->cells[PLAN_RATE]), .line = row->line};

    if (take_end(builder, row, PLAN_NODE, &cable.ends[0], error) ||
        take_end(builder, row, PLAN_PEER_NODE, &cable.ends[1], error))
        return -EINVAL;
    if (*row->cells[PLAN_RATE] && !cable.rate.lanes)
        return error_set(error,
                         "rate: expected the rate of an InfiniBand link in Gb/s, as ibstat prints "
                         "it, such as 56, 200 or 400, but got \"%.40s\"",
                         row->cells[PLAN_RATE]);
    if (is_same_end(cable.ends[0], cable.ends[1]))
        return error_set(error, "both ends of the cable are the same port; between two adapters "
                                "of one host, name each as in \"node007 mlx5_0\"");
    return add_cable(builder, &cable, error);
}

static uint32_t hash_cables(const struct cabling_plan *plan)
{
    uint32_t hash = 0;

    for (size_t i = 0; i < 2 * plan->cable_count; i++) {
        const struct planned_cable *cable = &plan->cables[i / 2];
        struct planned_end near = cable->ends[i % 2];
        struct planned_end far = cable->ends[!(i % 2)];
        char summary[2 * PLAN_NAME_LIMIT + 64];

        snprintf(summary, sizeof(summary), "%s %u %s %u %s", plan->names[near.name].key, near.port,
                 plan->names[far.name].key, far.port, link_mode_text(cable->rate).text);
        hash += text_hash(summary);
    }
    return hash ? hash : 1;
}

int cabling_plan_parse(const char *path, const char *text, struct cabling_plan **plan,
                       struct error *error)
{
    struct cabling_plan *parsed = mem_alloc(1, sizeof(*parsed));
    struct builder builder = {parsed, .name_indexes = json_object()};
    int err = plan_rows_read(text, take_row, &builder, error);

    json_decref(builder.name_indexes);
    for (size_t i = 0; i < parsed->name_count; i++)
        free(builder.claims[i].items);
    free(builder.claims);
    if (err)
        error_format(error, "%s:%s", path, error->text);
    else if (parsed->cable_count == 0)
        err = error_set(error, "%s lists no cable", path);
    if (err) {
        cabling_plan_free(parsed);
        return err;
    }
    for (size_t i = 0; i < 2 * parsed->cable_count; i++)
        parsed->names[parsed->cables[i / 2].ends[i % 2].name].cable_count++;
    parsed->hash = hash_cables(parsed);
    *plan = parsed;
    return 0;
}

int cabling_plan_load(const char *path, struct cabling_plan **plan, struct error *error)
{
    struct buf text = {0};
    int err = file_read_text(path, PLAN_FILE_LIMIT, &text, error);

    if (!err)
        err = cabling_plan_parse(path, buf_str(&text), plan, error);
    buf_fini(&text);
    return err;
}

void cabling_plan_free(struct cabling_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->name_count; i++) {
        free(plan->names[i].text);
        free(plan->names[i].key);
    }
    free(plan->names);
    free(plan->cables);
    free(plan);
}
