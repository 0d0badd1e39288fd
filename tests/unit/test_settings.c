#include "exporter/command.h"
#include "tests/unit/unit.h"

static struct settings settings;
static struct error error;

static int load(const char *file, char *const *environment)
{
    struct setting_flag flag = {setting_find("config.file"), scratch_write("f", file)};

    settings_fini(&settings);
    return settings_load(&settings, &(struct setting_flags){&flag, 1}, environment, &error);
}

static const char *value_of(const char *name)
{
    static struct buf value;

    value.length = 0;
    setting_format(&settings, setting_find(name), &value);
    return buf_str(&value);
}

static char *const no_variables[] = {NULL};

/* Most of these libconfig would misread, or refuse with a bare "syntax error". */
static const char *const accepted[][3] = {
    {"", "host.interval", "\"15s\""},
    {"alerts = { labels = [\"site=Paris, FR\"]; };", "alerts.labels", "[\"site=Paris, FR\"]"},
    {"host = { interval = \"30s\"; };", "host.interval", "\"30s\""},
    {"host: { interval: 30s }", "host.interval", "\"30s\""},
    {"\xef\xbb\xbfhost = {\r\n\r\n interval = \"1m\";\r\n};\r\n", "host.interval", "\"1m\""},
    {"HOST = { Max_Age = \"5S\"; };", "host.max-age", "\"5s\""},
    {"host = { max-age = 0; }; # no final newline", "host.max-age", "\"0s\""},
    {"host = { max-age = \"3s\"; }; // nor here", "host.max-age", "\"3s\""},
    {"/* a \" and\n a # */ host = { max-age = \"4s\" /* ; */ ; };", "host.max-age", "\"4s\""},
    {"# it's \"quoted\n host = { max-age = \"6s\"; };", "host.max-age", "\"6s\""},
    {"collector = { pma = 0; };", "collector.pma", "false"},
    {"collector = { pma = no; };", "collector.pma", "false"},
    {"collector = { pma = FALSE; };", "collector.pma", "false"},
    {"collector = { pma = \"off\"; };", "collector.pma", "false"},
    {"web = { max-connections = 100L; };", "web.max-connections", "100"},
    {"web = { max-connections = 0x20; };", "web.max-connections", "32"},
    {"web = { max-connections = 0100; };", "web.max-connections", "100"},
    {"host = { exclude = [\"a\", \"b\",]; };", "host.exclude", "[\"a\", \"b\"]"},
    {"host = { exclude = (\"a\", # why\n); };", "host.exclude", "[\"a\"]"},
    {"host = { exclude = [1, 2.0, 3L, mlx5_0]; };", "host.exclude",
     "[\"1\", \"2.0\", \"3\", \"mlx5_0\"]"},
    {"host = { exclude = \"a, b\"; };", "host.exclude", "[\"a\", \"b\"]"},
    {"host = { exclude = \"a[4,5],b\"; };", "host.exclude", "[\"a[4,5]\", \"b\"]"},
    {"host\302\240= {\302\240max-age = 7s\302\240};", "host.max-age", "\"7s\""},
    {"web = { listen-address = []; };", "web.listen-address", "[]"},
    {"path = { sysfs = \"/a#b//c/*d\"; };", "path.sysfs", "\"/a#b//c/*d\""},
    {"path = { sysfs = \"/a\\db\\\"\"; };", "path.sysfs", "\"/a\\\\db\\\"\""},
    {"path = { sysfs = 0x0002c90300a1b2c3; };", "path.sysfs", "\"0x0002c90300a1b2c3\""},
    {"snmp = { root-oid = 1.3.6.1.4.1.99; };", "snmp.root-oid", "\"1.3.6.1.4.1.99\""},
};

TEST_EACH(the_file_gives_the_right_value, accepted)
{
    ck_assert_msg(load(accepted[_i][0], no_variables) == 0, "%s", error.text);
    ck_assert_str_eq(value_of(accepted[_i][1]), accepted[_i][2]);
}

static const char *const refused[][2] = {
    {"web = { max-connections = 4294967360; };",
     "f:1: web.max-connections: expected a whole number from 1 to 256, but got \"4294967360\""},
    {"web = { max-connections = 10000000000L; };", "but got \"10000000000\""},
    {"web = { max-connections = 0x100000010; };", "but got \"0x100000010\""},
    {"web = { max-connections = 18446744073709551615L; };", "but got \"18446744073709551615\""},
    {"web = { max-connections = 2.9; };", "but got \"2.9\""},
    {"web = { max-connections = -1; };", "but got \"-1\""},
    {"\nhost = {\n interval = 15; };", "f:3: host.interval: expected a duration with a unit"},
    {"collector = { pma = 2; };", "collector.pma: expected true or false"},
    {"log = { level = \"loud\"; };", "one of error, warning, info, debug"},
    {"\n/* open\nhost = { interval = \"1s\"; };", "f:2: this comment is never closed"},
    {"log = { level = \"info\"; };\n\"\nhost = {};", "f:2: a quote on this line is never closed"},
    {"log = { level = \"info\"; }; \"x\" host = {};", "is a quote stray"},
    {"host = { exclude = [\"x\" \"y\"]; };", "is a comma missing?"},
    {"host = { exclude = \"x\", \"y\"; };", "are [ ] missing?"},
    {"host = { interval = '30s'; };", "'30s' needs plain double quotes"},
    {"host = { interval = \xe2\x80\x9c"
     "30s\xe2\x80\x9d; };",
     "needs plain double quotes"},
    {"web = { listen-address = :9000; };", ":9000 needs plain double quotes"},
    {"path = { sysfs = /host/sys; };", "/host/sys needs plain double quotes"},
    {"host.interval = \"30s\";", "write host = { interval = ...; };"},
    {"[host]\ninterval = 30s", "not [name]"},
    {"path = { sysfs = \"/a\\x00b\"; };", "cannot hold \\x00"},
    {"@include \"/tmp\"", "@include is not supported"},
    {"host = { interval = \"1s\";\n interval = \"2s\"; };",
     "f:2: duplicate setting name; a group or a setting may stand only once, so merge the two"},
    {"host = { interval = \"1s\"; };\nHost = { interval = \"2s\"; };",
     "f:2: host.interval is set twice"},
    {"\n\nhost = { intervall = \"1s\"; };",
     "f:3: unknown setting host.intervall; the nearest is host.interval"},
    {"max-age = \"1s\";", "unknown setting max-age; the nearest is host.max-age"},
    {"host = { interval = [\"1s\"]; };", "host.interval takes a value, not a list"},
    {"host = { exclude = { a = 1; }; };", "host.exclude takes a value, not a group"},
    {"host = { exclude = ((\"a\")); };", "takes a flat list"},
    {"host = { exclude = \"^mlx5_[01]$\"; };", "not a regular expression"},
    {"\nhost = {\n interval = \"1s\";\n", "f:2: this \"{\" is never closed"},
    {"a = (((((((((1)))))))));", "deeper than the limit of 8"},
    {"config = { file = \"other\"; };", "can only be a flag or a variable"},
    {"\xff\xfeh", "UTF-16"},
    {"fabric = { shard = \"4/4\"; };", "K from 0 to N-1"},
    {"fabric = { counters = [\"symbol_error\"]; };", "a counter such as symbol_errors"},
    {"expect = { rate = \"400G\"; };", "Gb/s such as 400"},
    {"web = { listen-address = \"10315\"; };", "an address such as :10315"},
    {"snmp = { root-oid = \"1.3.6.4294967296\"; };", "an OID of 2 to 32 numbers"},
};

TEST_EACH(the_file_gets_a_clear_error, refused)
{
    ck_assert_int_ne(load(refused[_i][0], no_variables), 0);
    assert_contains(error.text, refused[_i][1]);
}

TEST(what_config_prints_loads_to_the_same_settings)
{
    char *const variables[] = {"IBWATCH_PATH_SYSFS=/a \"b\"\\\x1b\xe9", "IBWATCH_HOST_EXCLUDE=a*,b",
                               "IBWATCH_SM_INTERVAL=90s", NULL};
    struct buf text = {0};

    ck_assert_int_eq(load("", variables), 0);
    settings_format(&settings, &text);

    struct settings first = settings;
    settings = (struct settings){0};
    ck_assert_msg(load(buf_str(&text), no_variables) == 0, "%s", error.text);
    for (const struct setting *setting = all_settings; setting->name; setting++)
        ck_assert_msg(!setting_differs(&first, &settings, setting), "%s", setting->name);
    settings_fini(&first);
    buf_fini(&text);
}

TEST(variables_that_kubernetes_adds_are_not_mistakes)
{
    char *const variables[] = {
        "IBWATCH_SERVICE_HOST=10.0.0.1",        "IBWATCH_SERVICE_PORT_METRICS=10315",
        "IBWATCH_PORT=tcp://10.0.0.1:10315",    "IBWATCH_PORT_10315_TCP_PROTO=tcp",
        "IBWATCH_FABRIC_PORT=tcp://10.0.0.2:1", NULL,
    };

    ck_assert_msg(load("", variables) == 0, "%s", error.text);
}
