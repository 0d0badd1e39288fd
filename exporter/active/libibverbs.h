/* libibverbs's functions, as members of `verbs`. Posting and polling are inline in its header. */
#pragma once

#include "collectors/base/error.h"

#include <infiniband/verbs.h>

/* clang-format off */
#define LIBIBVERBS_CALLS(CALL) \
    CALL(alloc_pd) \
    CALL(create_cq) \
    CALL(create_qp) \
    CALL(get_device_list) \
    CALL(modify_qp) \
    CALL(open_device) \
    CALL(query_pkey) \
    CALL(query_port) \
    CALL(reg_mr_iova2) \
    CALL(wc_status_str)
/* clang-format on */

#define LIBIBVERBS_MEMBER(name) __typeof__(ibv_##name) *(name);
extern struct libibverbs {
    LIBIBVERBS_CALLS(LIBIBVERBS_MEMBER)
} verbs;

/* `verbs` may be used once this has returned 0. */
MUST_CHECK int libibverbs_load(struct error *error);
