/* Hands a hook's event to a recorder that is already listening, without starting Python.
 *
 *     relay PYTHON -S -I client.py AGENT DATA_FOLDER [--alert] [--watch PATH]...
 *
 * Whatever is out of the ordinary goes to the client that its arguments name, which is the
 * reference for the addresses and the message. */

#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PYTHON = 1, CLIENT = 4, AGENT, DATA, OPTIONS };
enum { PATIENCE_SECONDS = 25, WORD_SIZE = 65, NAME_SIZE = 24 };
enum outcome { ANSWERED, NOT_ANSWERED, TIMED_OUT };

struct bytes {
    char *data;
    size_t size;
};

/* To the end of the file, and followed by a NUL. */
static int read_all(int file, struct bytes *into) {
    for (size_t room = 0;;) {
        if (into->size + 1 >= room && !(into->data = realloc(into->data, room = 2 * room + 65536)))
            return 0;
        ssize_t got = read(file, into->data + into->size, room - into->size - 1);
        into->data[into->size += got > 0 ? got : 0] = '\0';
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0;
    }
}

static int write_all(int file, const char *data, size_t size) {
    for (ssize_t put; size; data += put, size -= put)
        if ((put = write(file, data, size)) < 0)
            return 0;
    return 1;
}

/* The value of a top-level key of a whole JSON object, if it is one plain word. */
static int find_word(const char *json, const char *quoted_key, char word[WORD_SIZE]) {
    int depth = 0, found = 0;
    for (const char *at = json; *at; at++) {
        if (*at == '"') {
            const char *start = at;
            while (*++at != '"')
                if (!*at || (*at == '\\' && !*++at))
                    return 0;
            char end;
            if (depth == 1 && !strncmp(start, quoted_key, strlen(quoted_key)))
                found |= sscanf(at + 1, " : \"%64[A-Za-z0-9-]%c", word, &end) == 2 && end == '"';
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if ((*at == '}' || *at == ']') && --depth == 0) {
            return found;
        }
    }
    return 0;
}

/* The text as a number, modulo 2^89 - 1, in hex. */
static void shorten(const char *text, char name[NAME_SIZE]) {
    unsigned __int128 number = 0, prime = ((unsigned __int128)1 << 89) - 1;
    for (; *text; text++)
        number = (number << 8 | (unsigned char)*text) % prime;
    unsigned long long high = number >> 64, low = number;
    if (high)
        snprintf(name, NAME_SIZE, "%llx%016llx", high & 0x1ffffff, low);
    else
        snprintf(name, NAME_SIZE, "%llx", low);
}

static int is_inside_replay_record(void) {
    for (char **variable = environ; *variable; variable++)
        if (memmem(*variable, strcspn(*variable, "="), "REPLAY_KEPT_", 12))
            return 1;
    return getenv("REPLAY_RECORDING") != NULL;
}

static int find_recorder(char **argv, const char *session, struct sockaddr_un *address) {
    const char *data = getenv("REPLAY_HOME"), *base = getenv("XDG_RUNTIME_DIR");
    char path[2 * PATH_MAX], run[PATH_MAX], name[NAME_SIZE];
    struct stat folder;
    data = data && *data ? data : argv[DATA];
    base = base && strlen(base) <= 60 && !access(base, W_OK) ? base : "/tmp";
    snprintf(path, sizeof path, "%s/runs/%s-%s.msgpack", data, argv[AGENT], session);
    if (!realpath(path, run))
        return 0;
    shorten(run, name);
    snprintf(path, sizeof path, "%s/live/%s.fault", data, name);
    if (!access(path, F_OK))
        return 0;
    snprintf(path, sizeof path, "%s/replay-%u", base, getuid());
    if (lstat(path, &folder) || folder.st_uid != getuid() || folder.st_mode & 077)
        return 0;
    snprintf(address->sun_path, sizeof address->sun_path, "%.80s/%s", path, name);
    return 1;
}

static enum outcome ask_recorder(char **argv, struct bytes event) {
    char session[WORD_SIZE], kind[WORD_SIZE];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (is_inside_replay_record() || !find_word(event.data, "\"session_id\"", session) ||
        !find_word(event.data, "\"hook_event_name\"", kind) || !strncasecmp(kind, "session", 7) ||
        !find_recorder(argv, session, &address))
        return NOT_ANSWERED;

    int alerts = 0;
    const char *guard = "0";
    for (char **option = argv + OPTIONS; *option; option++) {
        if (!strcmp(*option, "--alert"))
            alerts = 1;
        else if (!strcmp(*option, "--guard") && option[1])
            guard = *++option;
        else if (strcmp(*option, "--watch") || !*++option) /* The client knows more options. */
            return NOT_ANSWERED;
    }
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct bytes reply = {0};
    int recorder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(recorder, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(recorder, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(recorder, (struct sockaddr *)&address, sizeof address) ||
        dprintf(recorder, "%s %d %s\n", argv[AGENT], alerts, guard) < 0 ||
        !write_all(recorder, event.data, event.size) || shutdown(recorder, SHUT_WR) ||
        !read_all(recorder, &reply))
        return errno == EAGAIN ? TIMED_OUT : NOT_ANSWERED;
    if (reply.data[0] != '+')
        return NOT_ANSWERED;
    write_all(STDOUT_FILENO, reply.data + 1, reply.size - 1);
    return ANSWERED;
}

static int ask_client(char **command, struct bytes event) {
    int input[2], status;
    pid_t client = pipe(input) ? -1 : fork();
    if (client == 0) {
        dup2(input[0], STDIN_FILENO);
        close(input[1]);
        execv(command[0], command);
        _exit(1);
    }
    if (client < 0)
        return 1;
    close(input[0]);
    write_all(input[1], event.data, event.size);
    close(input[1]);
    return waitpid(client, &status, 0) < 0 || status != 0;
}

int main(int argc, char **argv) {
    struct bytes event = {0};
    /* The shell's fallback reads the event, so it is left unread if the client is gone. */
    if (argc < OPTIONS || access(argv[PYTHON], X_OK) || access(argv[CLIENT], R_OK))
        return 1;
    signal(SIGPIPE, SIG_IGN);
    if (!read_all(STDIN_FILENO, &event))
        return 1;
    enum outcome outcome = ask_recorder(argv, event);
    if (outcome == TIMED_OUT)
        setenv("REPLAY_TIMED_OUT", "1", 1);
    return outcome == ANSWERED ? 0 : ask_client(argv + PYTHON, event);
}
