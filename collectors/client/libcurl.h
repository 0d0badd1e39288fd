/* libcurl's functions, as members of `curl`. */
#pragma once

#include "collectors/base/error.h"

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_CALLS(CALL) \
    CALL(easy_cleanup) \
    CALL(easy_getinfo) \
    CALL(easy_init) \
    CALL(easy_perform) \
    CALL(easy_reset) \
    CALL(easy_setopt) \
    CALL(easy_strerror) \
    CALL(free) \
    CALL(getdate) \
    CALL(global_init) \
    CALL(mime_addpart) \
    CALL(mime_data) \
    CALL(mime_encoder) \
    CALL(mime_free) \
    CALL(mime_init) \
    CALL(mime_type) \
    CALL(multi_add_handle) \
    CALL(multi_cleanup) \
    CALL(multi_info_read) \
    CALL(multi_init) \
    CALL(multi_perform) \
    CALL(multi_poll) \
    CALL(multi_remove_handle) \
    CALL(slist_append) \
    CALL(slist_free_all) \
    CALL(url) \
    CALL(url_cleanup) \
    CALL(url_get) \
    CALL(url_set)
/* clang-format on */

#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
extern struct libcurl {
    LIBCURL_CALLS(LIBCURL_MEMBER)
} curl;

/* Any thread, as often as it likes. `curl` may be used once this has returned 0. */
MUST_CHECK int libcurl_load(struct error *error);
