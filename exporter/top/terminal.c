#include "exporter/top/terminal.h"

#include "collectors/base/clock.h"
#include "collectors/base/file.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, with no cursor and no wrapping of long lines; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct termios original;
static volatile sig_atomic_t must_quit;
static volatile sig_atomic_t must_redraw;

/* Keys that have been read but not yet handed out. */
static unsigned char typed[64];
static size_t typed_count;
static size_t typed_next;

static void on_signal(int number)
{
    if (number == SIGWINCH)
        must_redraw = 1;
    else
        must_quit = 1;
}

static void emit(const char *text, size_t length)
{
    if (file_write_all(STDOUT_FILENO, text, length))
        must_quit = 1;
}

bool terminal_is_usable(void)
{
    const char *kind = getenv("TERM");

    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0;
}

void terminal_enter(void)
{
    static const int numbers[] = {SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    tcgetattr(STDIN_FILENO, &original);

    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    raw.c_cc[VSUSP] = _POSIX_VDISABLE; /* the shell would get our screen */
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    emit(ENTER, strlen(ENTER));
}

void terminal_leave(void)
{
    emit(LEAVE, strlen(LEAVE));
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
}

struct terminal_size terminal_size(void)
{
    struct winsize size = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct terminal_size){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

/* Each line is erased as it is written, not the screen beforehand, which would flicker. */
void terminal_show(const struct buf *lines)
{
    struct buf frame = {0};

    buf_put_str(&frame, "\033[H\033[K");
    for (size_t i = 0; i < lines->length; i++) {
        buf_put_char(&frame, lines->data[i]);
        if (lines->data[i] == '\n')
            buf_put_str(&frame, "\033[K");
    }
    emit(frame.data, frame.length);
    buf_fini(&frame);
}

static void read_keys(void)
{
    ssize_t count = read(STDIN_FILENO, typed, sizeof(typed));

    if (count == 0 || (count < 0 && errno != EINTR))
        must_quit = 1;
    typed_next = 0;
    typed_count = (size_t)MAX(count, 0);
}

/* An arrow or function key is an escape, [ or O, and bytes up to a letter. It means nothing here.
 */
static int take_key(void)
{
    int key = typed[typed_next++];

    if (key != KEY_ESCAPE || typed_next == typed_count ||
        (typed[typed_next] != '[' && typed[typed_next] != 'O'))
        return key;
    for (typed_next++; typed_next < typed_count && typed[typed_next++] < '@';)
        continue;
    return KEY_REDRAW;
}

int terminal_key(uint64_t deadline_ms)
{
    /* A signal may go to a thread of a preloaded library, and so not end the wait. */
    enum { LONGEST_WAIT_MS = 250 };

    for (;;) {
        uint64_t now_ms = clock_now_ms();
        uint64_t left_ms = deadline_ms - MIN(deadline_ms, now_ms);

        if (must_quit)
            return KEY_QUIT;
        if (typed_next < typed_count)
            return take_key();
        if (must_redraw) {
            must_redraw = 0;
            return KEY_REDRAW;
        }
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, (int)MIN(left_ms, LONGEST_WAIT_MS)) >
            0)
            read_keys();
        else if (left_ms == 0)
            return KEY_TIMEOUT;
    }
}
