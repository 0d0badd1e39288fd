/* The readers of the physical layer, and what each tells the others. */
#pragma once

#include "collectors/phy/registers.h"
#include "collectors/schema/phy.h"

extern const struct reader identity_reader, port_map_reader, temperature_reader, fan_reader,
    supply_reader, panel_reader, module_reader, link_status_reader, bit_error_reader,
    histogram_reader;

/* identity.c */
enum support { SUPPORT_UNKNOWN, SUPPORT_LACKING, SUPPORT_FOUND };

enum support node_support(const struct reader_node *node);
uint16_t node_device_id(const struct reader_node *node); /* 0 if it is not known */

/* Whether the node has announced access to its registers, and can be reached by LID. */
bool site_has_registers(const struct reader_site *site);
bool site_is_switch_with_registers(const struct reader_site *site);
bool site_has_link_and_registers(const struct reader_site *site);

/* Whether the node is NVIDIA's, but its modules can be read only with CableInfo. */
bool site_needs_cable_info(const struct reader_site *site);

/* port_map.c: for a step on a port's register. The second is for one that takes only the chip's own
 * port numbers. */
bool port_register_ask(struct site_visit *visit, struct reader_request *request);
bool local_port_register_ask(struct site_visit *visit, struct reader_request *request);

/* link_status.c */
enum fec_code { FEC_UNKNOWN, FEC_NONE, FEC_FIRE, FEC_RS_528, FEC_RS_544, FEC_RS_SHORT, FEC_CODES };

enum fec_code link_fec(const struct reader_site *site);
bool link_retransmits(const struct reader_site *site);

/* The raw bit error ratio at which the link's FEC has little margin; 0 without Reed-Solomon FEC. */
double raw_ratio_limit(const struct reader_site *site);

/* A bit for each enum link_speed; 0 if it is not known. The site may be NULL. */
uint16_t cable_speeds(const struct reader_site *site);
bool firmware_refuses_protocol(const struct reader_site *site);

/* Appends sentences on why the link went down, and the firmware's verdict, where there are any. */
void link_status_explain(const struct reader_site *site, struct buf *out);

/* bit_errors.c and histogram.c. A figure is the worst of the last few intervals, so that a link at
 * its limit does not raise and resolve an alert with each reading. */
enum { WINDOWS_JUDGED = 3 };

/* False until the link has been read twice. */
bool worst_raw_ratio(const struct reader_site *site, double *ratio);

/* The ratio of the last interval, but only once for each reading. */
bool take_new_raw_ratio(const struct reader_site *site, double *ratio);

/* The highest bin that rose in the last interval. False if it is not known. */
bool last_worst_bin(const struct reader_site *site, unsigned *bin);

/* Whether the histogram has yet to be read twice, at a port that has not refused it. */
bool histogram_is_awaited(const struct reader_site *site);

/* The symbol errors in one codeword, and the most that FEC corrects. False if not known. */
bool worst_codeword(const struct reader_site *site, unsigned *errors, unsigned *correctable);

/* figures.c: the first two leave out a value that is NAN. */
void row_set_real(struct row row, unsigned column, double value);
void json_set_real(json_t *object, const char *name, double value);
void json_set_count(json_t *object, const char *name, uint64_t count);
void json_set_text(json_t *object, const char *name, const char *text); /* unless it is empty */

/* The array or the object of that name, which is made if it is missing. */
json_t *json_list(json_t *object, const char *name);
json_t *json_member(json_t *object, const char *name);

/* Appends a new object to such an array. */
json_t *json_add_item(json_t *object, const char *list);
