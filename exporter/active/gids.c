#include "exporter/active/gids.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <arpa/inet.h>

/* Empty if the entry is unused. */
static const char *read_entry(const char *port_path, const char *folder, unsigned index,
                              struct buf *text)
{
    char *path = mem_format("%s/%s/%u", port_path, folder, index);

    text->length = 0;
    int err = file_read(path, 4096, text);
    free(path);
    return err ? "" : text_trim(buf_str(text));
}

static enum gid_kind kind_of(const struct in6_addr *address, const char *type)
{
    if (strcmp(type, "RoCE v2") != 0)
        return GID_UNROUTED;
    if (IN6_IS_ADDR_V4MAPPED(address))
        return GID_IPV4;
    return IN6_IS_ADDR_LINKLOCAL(address) ? GID_LINK_LOCAL : GID_IPV6;
}

void gids_read(struct gids *gids, const char *port_path)
{
    static const uint8_t no_interface_id[8];
    struct buf text = {0};

    gids->count = 0;
    for (unsigned index = 0; index < MOST_GIDS; index++) {
        struct in6_addr address;

        if (inet_pton(AF_INET6, read_entry(port_path, "gids", index, &text), &address) == 1 &&
            memcmp(address.s6_addr + 8, no_interface_id, sizeof(no_interface_id)) != 0)
            gids->items[gids->count++] = (struct gid){
                address, kind_of(&address, read_entry(port_path, "gid_attrs/types", index, &text)),
                (uint8_t)index};
    }
    buf_fini(&text);
}

static int common_bits(const struct in6_addr *one, const struct in6_addr *other)
{
    int bits = 0;

    while (bits < 128 && !((one->s6_addr[bits / 8] ^ other->s6_addr[bits / 8]) & 0x80 >> bits % 8))
        bits++;
    return bits;
}

bool gids_choose(const struct gids *from, const struct gids *to, enum gid_kind kind,
                 struct gid chosen[2])
{
    int longest = -1;

    for (const struct gid *one = from->items; one < from->items + from->count; one++) {
        for (const struct gid *other = to->items; other < to->items + to->count; other++) {
            if (one->kind != kind || other->kind != kind ||
                common_bits(&one->address, &other->address) <= longest)
                continue;
            longest = common_bits(&one->address, &other->address);
            chosen[0] = *one;
            chosen[1] = *other;
        }
    }
    return longest >= 0;
}
