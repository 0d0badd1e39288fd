#include "exporter/commands/support/output.h"

#include "collectors/base/file.h"
#include "collectors/base/log.h"

#include <unistd.h>

enum { PIECE_SIZE = 64 * 1024 };

static enum exit_status after_writing(int err, const char *where)
{
    /* A reader that has seen enough, like head, is no cause for words. */
    if (err && err != -EPIPE)
        log_error("cannot write %s: %s", where, strerror(-err));
    return err ? EXIT_FAILED : EXIT_OK;
}

enum exit_status output_print(struct buf *text)
{
    int err = file_write_all(STDOUT_FILENO, text->data, text->length);

    buf_fini(text);
    return after_writing(err, "to standard output");
}

static int fill_from_source(int fd, void *context)
{
    struct text_source *source = context;
    struct buf piece = {0};
    int err = 0;

    for (bool more = true; more && !err; piece.length = 0) {
        more = source->write(source, &piece, PIECE_SIZE);
        err = file_write_all(fd, piece.data, piece.length);
    }
    buf_fini(&piece);
    return err;
}

/* NULL for standard output. */
static const char *output_path(const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];

    return path && strcmp(path, "-") != 0 ? path : NULL;
}

enum exit_status output_deliver(const struct invocation *invocation, struct buf *text)
{
    const char *path = output_path(invocation);

    if (!path)
        return output_print(text);

    int err = file_replace(path, text->data, text->length);
    buf_fini(text);
    return after_writing(err, path);
}

enum exit_status output_stream(const struct invocation *invocation, struct text_source *source)
{
    const char *path = output_path(invocation);
    int err = path ? file_replace_with(path, fill_from_source, source)
                   : fill_from_source(STDOUT_FILENO, source);

    source->free(source);
    return after_writing(err, path ? path : "to standard output");
}
