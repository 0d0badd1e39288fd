#include "exporter/http/users.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <crypt.h>
#include <gnutls/crypto.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    FILE_LIMIT = 64 * 1024,
    HASH_LENGTH = 60,
    MIN_COST = 4,
    MAX_COST = 15, /* about two seconds */
    DIGEST_SIZE = 32,
    MAX_WAITING = 8,
};

struct user {
    char *name;
    char hash[HASH_LENGTH + 1];
    bool remembered;
    uint8_t digest[DIGEST_SIZE]; /* keyed, of the last password that was right */
};

struct users {
    struct user *items;
    size_t count;
    size_t capacity;
    uint8_t key[DIGEST_SIZE];
    pthread_mutex_t memory_lock;
    pthread_mutex_t bcrypt_lock;
    atomic_uint waiting;
};

/* libcrypt would take anything else, plain text included, as some weaker kind of hash. */
static bool is_bcrypt(const char *hash, uint64_t *cost)
{
    static const char alphabet[] =
        "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

    if (strlen(hash) != HASH_LENGTH || !text_after(hash, "$2") || !strchr("aby", hash[2]) ||
        hash[3] != '$')
        return false;

    const char *cursor = hash + 4;
    return parse_digits(&cursor, 10, cost) && cursor == hash + 6 && *cursor++ == '$' &&
           cursor[strspn(cursor, alphabet)] == '\0';
}

static struct user *find_user(const struct users *users, const char *name)
{
    for (size_t i = 0; i < users->count; i++)
        if (strcmp(users->items[i].name, name) == 0)
            return &users->items[i];
    return NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_user(struct users *users, char *line)
{
    const char *name = text_trim(strsep(&line, ":"));
    const char *hash = line ? text_trim(line) : "";
    uint64_t cost;

    if (!*name || !is_bcrypt(hash, &cost))
        return "expected a name, a colon and a bcrypt hash, as \"htpasswd -nB NAME\" prints them";
    if (cost < MIN_COST || cost > MAX_COST)
        return "the bcrypt cost must be from 4 to 15";
    if (find_user(users, name))
        return "this user is listed twice";
    users->items = mem_grow(users->items, &users->capacity, users->count + 1, sizeof(struct user));

    struct user *user = &users->items[users->count++];
    *user = (struct user){.name = mem_strdup(name)};
    COPY_TEXT(user->hash, hash);
    return NULL;
}

static int parse_users(struct users *users, const char *path, char *text, struct error *error)
{
    for (unsigned number = 1; text; number++) {
        char *line = text_trim(strsep(&text, "\n"));
        const char *problem = *line && *line != '#' ? add_user(users, line) : NULL;

        if (problem)
            return error_set(error, "%s:%u: %s", path, number, problem);
    }
    return users->count ? 0 : error_set(error, "%s lists no user", path);
}

int users_load(const char *path, struct users **users, struct error *error)
{
    struct users *loaded = mem_alloc(1, sizeof(*loaded));
    struct buf text = {0};

    pthread_mutex_init(&loaded->memory_lock, NULL);
    pthread_mutex_init(&loaded->bcrypt_lock, NULL);

    int err = file_read_text(path, FILE_LIMIT, &text, error);
    if (!err)
        err = parse_users(loaded, path, buf_str(&text), error);
    if (!err && gnutls_rnd(GNUTLS_RND_KEY, loaded->key, sizeof(loaded->key)) != 0)
        err = error_set(error, "cannot get random numbers");
    buf_fini(&text);
    if (err)
        users_free(loaded);
    else
        *users = loaded;
    return err;
}

void users_free(struct users *users)
{
    if (!users)
        return;
    for (size_t i = 0; i < users->count; i++)
        free(users->items[i].name);
    free(users->items);
    pthread_mutex_destroy(&users->memory_lock);
    pthread_mutex_destroy(&users->bcrypt_lock);
    free(users);
}

bool users_equal(const struct users *one, const struct users *other)
{
    if (!one || !other || one->count != other->count)
        return one == other;
    for (size_t i = 0; i < one->count; i++) {
        const struct user *twin = find_user(other, one->items[i].name);

        if (!twin || strcmp(twin->hash, one->items[i].hash) != 0)
            return false;
    }
    return true;
}

static bool bcrypt_matches(struct users *users, const char *password, const char *hash)
{
    struct crypt_data *scratch = mem_alloc(1, sizeof(*scratch));

    pthread_mutex_lock(&users->bcrypt_lock);
    const char *computed = crypt_rn(password, hash, scratch, sizeof(*scratch));
    pthread_mutex_unlock(&users->bcrypt_lock);

    bool matches = computed && gnutls_memcmp(computed, hash, HASH_LENGTH + 1) == 0;
    free(scratch);
    return matches;
}

enum login users_check(struct users *users, const char *name, const char *password)
{
    struct user *user = find_user(users, name);
    uint8_t digest[DIGEST_SIZE];

    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, users->key, sizeof(users->key), password,
                         strlen(password), digest) != 0)
        return LOGIN_WRONG;
    pthread_mutex_lock(&users->memory_lock);
    bool known = user && user->remembered && gnutls_memcmp(digest, user->digest, DIGEST_SIZE) == 0;
    pthread_mutex_unlock(&users->memory_lock);
    if (known)
        return LOGIN_OK;

    /* An unknown name takes as long as a wrong password, so that names cannot be guessed. */
    bool admitted = ++users->waiting <= MAX_WAITING;
    bool matches = admitted && bcrypt_matches(users, password, (user ? user : users->items)->hash);
    users->waiting--;
    if (!matches || !user)
        return admitted ? LOGIN_WRONG : LOGIN_TOO_MANY;

    pthread_mutex_lock(&users->memory_lock);
    memcpy(user->digest, digest, DIGEST_SIZE);
    user->remembered = true;
    pthread_mutex_unlock(&users->memory_lock);
    return LOGIN_OK;
}
