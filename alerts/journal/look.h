/* One look of the chronicle at the network, as its parts share it. */
#pragma once

#include "alerts/history.h"
#include "alerts/journal/known.h"
#include "alerts/journal/notes.h"

struct look {
    struct view *view;
    uint64_t wall_ms;
    uint64_t stopped_ms; /* when an earlier run was last known to watch this scope */
    bool is_first;       /* at this part of the network, so what is new to the records is no news */
    struct knowns *knowns;
    struct episodes *episodes;
    struct notes *notes;
    struct journal_batch *batch;

    /* The notes on whole switches, which stand for those on their links. */
    struct switch_note {
        uint64_t guid;
        size_t index;
    } * switch_notes;
    size_t switch_note_count;
};

/* What is to be told. */
struct tale {
    enum event_kind kind;
    struct event_place place; /* borrowed, and may be empty */
    const char *crowd;        /* as in a note, or NULL */
    json_t *details;          /* taken over, or NULL */
    bool was_stopped;         /* it happened while ibwatch was stopped */
};

/* look.c: a tab in the format marks where "while ibwatch was stopped" goes, if not at the end. */
void look_tell(struct look *look, struct tale tale, const char *format, ...) PRINTF_LIKE(3, 4);

/* Of a row in a table of the fabric's or the host's ports, nodes or devices, by its labels. */
struct event_place place_of_row(const struct place *at);

/* The key of such a row's record: a GUID, or the hash of a device's name. */
uint64_t id_of_end(const struct event_end *end);

/* As summary_write(). The caller frees it. */
char *words_for(const struct place *at, const char *template);

/* What a node is called, or was when it was last seen. It is the GUID if nothing else is known. */
struct node_words {
    char text[256];
};

struct node_words look_name(const struct look *look, uint64_t guid);

/* nodes.c */
void look_at_nodes(struct look *look);
void look_at_masters(struct look *look);
void look_at_host(struct look *look);
void look_at_firmware(struct look *look, const struct table *hardware);

/* links.c: for the table of the fabric's ends, or of the host's ports. `elapsed_ms` is the time
 * since the look at its predecessor. */
void look_at_links(struct look *look, const struct table *ports, uint64_t elapsed_ms);

/* reroutes.c: for a new table of reroute_schema. */
void look_at_reroutes(struct look *look, const struct table *switches);

/* departures.c */
void look_for_missing_devices(struct look *look);
void look_for_forgotten_links(struct look *look);

/* tallies.c: what a link end's checkpoint holds of its counters and its error windows. */
void look_save_link(struct look *look, const struct place *end, struct known *known);

/* 0 if the counters have not been read. */
uint32_t tallies_hash(const struct place *end);

void tallies_restore_windows(const struct look *look, const struct place *end, json_t *tallies);
bool tallies_are_undated(json_t *tallies);

/* Gives how far each tally has risen since. Returns whether no counter has changed. */
bool tallies_compare(const struct place *end, json_t *tallies, uint64_t rises[LINK_TALLIES]);

/* episodes.c */
struct link_activity {
    const struct place *at;
    uint64_t rises[LINK_TALLIES];
    uint64_t elapsed_ms;
    bool was_stopped;
};

struct episodes *episodes_new(void);
void episodes_free(struct episodes *episodes);
void episodes_add(struct look *look, const struct link_activity *activity);

/* Ends those that have been quiet for long by that time. */
void episodes_end(struct episodes *episodes, uint64_t now_ms, struct journal_batch *batch);

/* blindness.c: the time in which an agent runs, but does not see the fabric. Zeroed is none. */
struct blindness {
    uint64_t began_ms; /* monotonic */
    uint64_t began_wall_ms;
    uint64_t off_since_ms; /* by the wall clock, if the collector has been off since it last ran */
};

void look_for_blindness(struct look *look, struct blindness *blindness, uint64_t watched_ms);

/* modules.c: for a table of module_tables. */
void look_at_modules(struct look *look, const struct table *modules);
void look_at_cable_day(struct look *look, const struct table *modules);
