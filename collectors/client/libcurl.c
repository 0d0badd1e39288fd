#include "collectors/client/libcurl.h"

#include "collectors/base/library.h"

#include <pthread.h>
#include <stdbool.h>

struct libcurl curl;

#define LOCATE(name) {"curl_" #name, &curl.name},
static const struct library_call calls[] = {LIBCURL_CALLS(LOCATE)};

int libcurl_load(struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;

    pthread_mutex_lock(&lock);
    int err = is_loaded ? 0 : library_load(LIBCURL_FILES, calls, COUNT_OF(calls), error);
    if (!err && !is_loaded)
        curl.global_init(CURL_GLOBAL_DEFAULT);
    is_loaded = !err;
    pthread_mutex_unlock(&lock);
    return err;
}
