/* The `hwmon` collector: the temperatures of an adapter's chip and module. */
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"

#include <stdio.h>

static struct sysfs_folder *monitors_folder(const struct reading *reading)
{
    return sysfs_child(device_hardware_folder(reading->sysfs, reading->name), "hwmon");
}

static bool hwmon_open(const struct reading *reading, void **state)
{
    (void)state;
    return sysfs_exists(monitors_folder(reading)) &&
           !device_is_management_half(reading->sysfs, reading->name);
}

static struct sysfs_text sensor_file(uint64_t sensor, const char *ending)
{
    struct sysfs_text name;

    snprintf(name.text, sizeof(name.text), "temp%u_%s", (unsigned)sensor, ending);
    return name;
}

/* Whether `file` is a tempN_input. */
static bool is_sensor(const char *file, uint64_t *sensor)
{
    const char *cursor = text_after(file, "temp");

    return cursor && parse_digits(&cursor, 10, sensor) && strcmp(cursor, "_input") == 0;
}

/* The driver's label, unless it has none or another sensor has the same. */
static struct sysfs_text sensor_name(struct sysfs_folder *monitor, uint64_t sensor,
                                     struct names *taken)
{
    struct sysfs_text name =
        sysfs_text(monitor, sensor_file(sensor, "label").text, SYSFS_QUIET | SYSFS_CONSTANT);

    if (!*name.text || names_contain(taken, name.text))
        snprintf(name.text, sizeof(name.text), "temp%u", (unsigned)sensor);
    if (names_contain(taken, name.text))
        snprintf(name.text, sizeof(name.text), "temp%u_%zu", (unsigned)sensor, taken->count);
    names_add(taken, name.text, 0);
    return name;
}

static void read_sensor(struct sysfs_folder *monitor, uint64_t sensor, struct row row)
{
    static const char *const endings[] = {
        [TEMPERATURE_NOW] = "input",
        [TEMPERATURE_HIGHEST] = "highest",
        [TEMPERATURE_MAX] = "max",
        [TEMPERATURE_CRITICAL] = "crit",
    };

    for (unsigned column = 0; column < COUNT_OF(endings); column++) {
        struct sysfs_text file = sensor_file(sensor, endings[column]);
        struct sysfs_text text;
        int64_t millidegrees;

        if (!sysfs_read(monitor, file.text, SYSFS_COUNTER, text.text, sizeof(text.text)))
            continue;
        if (!parse_i64(text.text, &millidegrees))
            sysfs_reject(monitor, file.text, text.text);
        /* An empty cage or a copper cable has a limit of 0, which is none. */
        else if (millidegrees != 0 || column < TEMPERATURE_MAX)
            row_set(row, column, (uint64_t)millidegrees);
    }
}

static int hwmon_read(const struct reading *reading, void *state)
{
    struct sysfs_folder *folder = monitors_folder(reading);
    const struct names *monitors = sysfs_list(folder);
    struct names taken = {0};

    (void)state;
    for (size_t i = 0; i < monitors->count; i++) {
        struct sysfs_folder *monitor = sysfs_child(folder, monitors->items[i].text);
        const struct names *files = sysfs_list(monitor);
        uint64_t sensor;

        for (size_t j = 0; j < files->count; j++) {
            if (!is_sensor(files->items[j].text, &sensor))
                continue;

            struct sysfs_text name = sensor_name(monitor, sensor, &taken);
            read_sensor(
                monitor, sensor,
                snapshot_add_row(reading->out, &temperature_schema, KEY(reading->name, name.text)));
        }
    }
    names_fini(&taken);
    return 0;
}

const struct collector hwmon_collector = {
    .name = "hwmon",
    .unavailable = "no RDMA device shows a temperature",
    .list = devices_list,
    .open = hwmon_open,
    .read = hwmon_read,
};
