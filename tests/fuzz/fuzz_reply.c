/* An agent's reply, to each command that takes --url and JSON. Nothing connects to anything. */
#include "collectors/base/file.h"
#include "collectors/client/client.h"
#include "exporter/command.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"

#include <unistd.h>

#define COMMAND(...)                                                                               \
    {                                                                                              \
        "ibwatch", __VA_ARGS__, "--url=http://agent.invalid", NULL                                 \
    }

static struct buf reply;
static struct buf printed;

WRAP(client_get);
WRAP(file_write_all);

unsigned wrapped_client_get(const struct client *client, const char *url, struct request *request)
{
    (void)client, (void)url;
    buf_put(&request->reply, reply.data, reply.length);
    return 200;
}

int wrapped_file_write_all(int fd, const void *data, size_t length)
{
    if (fd != STDOUT_FILENO)
        return real_file_write_all(fd, data, length);
    if (length)
        buf_put(&printed, data, length);
    return 0;
}

/* A command only gets far if the reply has its list. */
static const struct {
    const char *list;
    char *const arguments[8];
} commands[] = {
    {"alerts", COMMAND("check")},
    {"alerts", COMMAND("check", "--scope=host")},
    {"alerts", COMMAND("check", "--scope=fabric", "--json")},
    {"links", COMMAND("top", "--batch")},
    {"events", COMMAND("events")},
    {"events", COMMAND("events", "--json")},
    {"cables", COMMAND("inventory")},
    {"cables", COMMAND("inventory", "--format=csv")},
    {"silences", COMMAND("silence", "--list")},
    {"forward", COMMAND("trace", "one", "other")},
    {"findings", COMMAND("explain", "--job=1")},
};

static void run(char *const *arguments)
{
    struct invocation invocation;
    struct error error;

    REQUIRE_EXPLAINED(command_line_parse(&invocation, arguments, &error) == 0, error.text);
    settings_init(&invocation.settings);
    printed.length = 0;
    REQUIRE(invocation.command->run(&invocation) <= EXIT_UNKNOWN);
    require_clean_text(buf_str(&printed), printed.length);
    settings_fini(&invocation.settings);
    invocation_fini(&invocation);
}

void fuzz(char *input, size_t length)
{
    reply = (struct buf){input, length, length};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strstr(input, commands[i].list))
            run(commands[i].arguments);
}
