/* Preloaded into every step: gives programs the replay's time of day.
 *
 * Time passes only as programs ask for it, sleep or time out, so it passes alike in each replay.
 * The monotonic clock stays real, which keeps timeouts working.
 */
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_FILE "/dev/.replay/clock"
#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)
#define KERNEL_TICK (20 * MILLISECOND)
#define YEAR_SECONDS INT64_C(31536000)

/* The function that this file's `name` stands in front of. */
#define NEXT(name) ({                                       \
    static __typeof__(name) *next;                          \
    if (!next) next = dlsym(RTLD_NEXT, #name);              \
    next;                                                   \
})

/* Written by the supervisor when a step begins, and shared by all processes. In nanoseconds. */
struct step {
    int64_t clock;
    int64_t real_start;
    int64_t slept;
    int64_t dates_asked;
};

static struct step *step;
static int64_t own_time;
static __thread int64_t last_monotonic __attribute__((tls_model("initial-exec")));
static int (*real_clock)(clockid_t, struct timespec *);
static enum { OTHER, MKTEMP, ARCHIVER, PYTHON } program;

static int is_named(const char *name) { return !strcmp(program_invocation_short_name, name); }

__attribute__((constructor)) static void start(void) {
    int saved = errno, file = open(CLOCK_FILE, O_RDWR | O_CLOEXEC);
    real_clock = NEXT(clock_gettime);
    if (file >= 0 && lseek(file, 0, SEEK_END) >= (off_t)sizeof *step) {
        void *shared = mmap(NULL, sizeof *step, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        step = shared == MAP_FAILED ? NULL : shared;
    }
    if (file >= 0) close(file);
    errno = saved;
    if (!step) return;
    /* Scripts make names from `date +%N`, and wait by calling it in a loop. */
    if (is_named("date"))
        own_time = __atomic_fetch_add(&step->dates_asked, MILLISECOND, __ATOMIC_RELAXED);
    if (is_named("mktemp")) program = MKTEMP;
    if (is_named("tar") || is_named("gzip") || is_named("zip") || is_named("cpio"))
        program = ARCHIVER;
    if (!strncmp(program_invocation_short_name, "python", 6)) program = PYTHON;
}

/* AddressSanitizer otherwise refuses to run behind a preloaded library. */
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static int64_t to_ns(const struct timespec *time) {
    return time->tv_sec > 200 * YEAR_SECONDS ? 200 * YEAR_SECONDS * SECOND
                                             : time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec from_ns(int64_t ns) { return (struct timespec){ns / SECOND, ns % SECOND}; }

static int read_real(clockid_t clock, struct timespec *time) {
    return real_clock ? real_clock(clock, time) : syscall(SYS_clock_gettime, clock, time);
}

static int64_t real_now(void) {
    struct timespec time;
    read_real(CLOCK_REALTIME, &time);
    return to_ns(&time);
}

static int64_t now(void) { return step->clock + step->slept + own_time; }

/* Threads wait side by side, so their timeouts must not add up. */
static void reach(int64_t wanted_own_time) {
    if (wanted_own_time > own_time) own_time = wanted_own_time;
}

/* Reading the time. */

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (step && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) {
        *time = from_ns(now());
        __atomic_fetch_add(&own_time, MILLISECOND, __ATOMIC_RELAXED);
        return 0;
    }
    if (program == MKTEMP) { /* It stirs this clock into its names. getrandom is seeded. */
        uint32_t seeded = 0;
        syscall(SYS_getrandom, &seeded, sizeof seeded, 0);
        *time = from_ns(seeded);
        return 0;
    }
    int result = read_real(clock, time);
    if (result == 0 && clock == CLOCK_MONOTONIC) last_monotonic = to_ns(time);
    return result;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timeval *volatile wanted = time; /* The header says that it is never null; it may be. */
    struct timespec precise;
    clock_gettime(CLOCK_REALTIME, &precise);
    if (wanted) *wanted = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
    if (zone) memset(zone, 0, sizeof(struct timezone));
    return 0;
}

time_t time(time_t *result) {
    struct timespec precise;
    clock_gettime(CLOCK_REALTIME, &precise);
    if (result) *result = precise.tv_sec;
    return precise.tv_sec;
}

int timespec_get(struct timespec *time, int base) {
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

/* Waiting. A sleep moves the time on for the whole step, a timeout only for its own process. */

static struct timespec real_deadline(clockid_t clock, const struct timespec *deadline) {
    if (!step || clock != CLOCK_REALTIME) return *deadline;
    int64_t left = to_ns(deadline) - now();
    return from_ns(real_now() + (left > 0 ? left : 0));
}

static int64_t until(clockid_t clock, const struct timespec *deadline) {
    if (!step) return 0;
    /* A monotonic deadline was reckoned from the last reading, so this has no jitter in it. */
    if (clock != CLOCK_REALTIME) return last_monotonic ? to_ns(deadline) - last_monotonic : 0;
    return to_ns(deadline) - now();
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *wanted,
                    struct timespec *left) {
    if (!step || !wanted) return NEXT(clock_nanosleep)(clock, flags, wanted, left);
    int absolute = flags & TIMER_ABSTIME;
    int64_t began = step->real_start;
    int64_t slept = step->slept + (absolute ? until(clock, wanted) : to_ns(wanted));
    struct timespec real = absolute ? real_deadline(clock, wanted) : *wanted;
    int error = NEXT(clock_nanosleep)(clock, flags, &real, left);
    if (!error && began == step->real_start && slept > step->slept) step->slept = slept;
    return error;
}

int nanosleep(const struct timespec *wanted, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, wanted, left);
    if (error) errno = error;
    return error ? -1 : 0;
}

int usleep(useconds_t microseconds) {
    struct timespec wanted = from_ns(microseconds * INT64_C(1000));
    return nanosleep(&wanted, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec left = {seconds, 0};
    return nanosleep(&left, &left) ? left.tv_sec : 0;
}

/* Makes `call`, and lets `ns` pass if its `result` shows that it timed out. */
#define WAIT(ns, call, timed_out) ({       \
    int64_t end = own_time + (ns);         \
    int result = (call);                   \
    if (timed_out) reach(end);             \
    result;                                \
})

int poll(struct pollfd *files, nfds_t count, int timeout) {
    return WAIT(timeout * MILLISECOND, NEXT(poll)(files, count, timeout), result == 0);
}

int epoll_wait(int set, struct epoll_event *events, int count, int timeout) {
    return WAIT(timeout * MILLISECOND, NEXT(epoll_wait)(set, events, count, timeout), result == 0);
}

int epoll_pwait(int set, struct epoll_event *events, int count, int timeout, const sigset_t *mask) {
    return WAIT(timeout * MILLISECOND, NEXT(epoll_pwait)(set, events, count, timeout, mask),
                result == 0);
}

int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout) {
    return WAIT(timeout ? to_ns(&(struct timespec){timeout->tv_sec, timeout->tv_usec * 1000}) : 0,
                NEXT(select)(count, reading, writing, failing, timeout), result == 0);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    struct timespec real = real_deadline(CLOCK_REALTIME, deadline);
    return WAIT(until(CLOCK_REALTIME, deadline), NEXT(sem_timedwait)(semaphore, &real),
                result && errno == ETIMEDOUT);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *deadline) {
    /* The condition does not tell which clock it uses, but no machine has been up for so long. */
    clockid_t clock = deadline->tv_sec > 20 * YEAR_SECONDS ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    struct timespec real = real_deadline(clock, deadline);
    static __typeof__(pthread_cond_timedwait) *next;
#ifdef __GLIBC__ /* Older releases of dlsym find a version with another layout. */
    if (!next) next = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
#endif
    if (!next) next = NEXT(pthread_cond_timedwait);
    return WAIT(until(clock, deadline), next(condition, mutex, &real), result == ETIMEDOUT);
}

#ifdef __GLIBC__
#if __GLIBC_PREREQ(2, 33)

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
    struct timespec real = real_deadline(clock, deadline);
    return WAIT(until(clock, deadline), NEXT(sem_clockwait)(semaphore, clock, &real),
                result && errno == ETIMEDOUT);
}

/* Files carry the kernel's time until their step ends. Two kinds of program write that time into
 * other files, and are shown the step's instead. The rest, `make` above all, need the true order.
 */

static time_t fingerprint(const char *path) {
    unsigned char chunk[4096];
    uint32_t hash = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t count; file >= 0 && (count = read(file, chunk, sizeof chunk)) > 0;)
        for (ssize_t at = 0; at < count; at++) hash = hash * 31 + chunk[at];
    if (file >= 0) close(file);
    return hash % 65521;
}

static int with_step_time(int result, const char *path, mode_t *mode, struct timespec *mtime) {
    if (result || (program != ARCHIVER && program != PYTHON)) return result;
    if (to_ns(mtime) < step->real_start - KERNEL_TICK || to_ns(mtime) > real_now()) return result;
    const char *suffix = path ? strrchr(path, '.') : NULL;
    if (program == ARCHIVER) *mtime = from_ns(step->clock);
    /* Python keeps a source's time in its bytecode, and must still notice a second edit. */
    else if (suffix && !strcmp(suffix, ".py") && S_ISREG(*mode))
        *mtime = (struct timespec){step->clock / SECOND - 1 - fingerprint(path), 0};
    return result;
}

#define STAT(name, path, parameters, ...)                                                       \
    int name parameters {                                                                       \
        return with_step_time(NEXT(name)(__VA_ARGS__), path, &info->st_mode, &info->st_mtim);   \
    }
#define STATS(bits)                                                                             \
    STAT(stat##bits, name, (const char *name, struct stat##bits *info), name, info)             \
    STAT(lstat##bits, NULL, (const char *name, struct stat##bits *info), name, info)            \
    STAT(fstat##bits, NULL, (int file, struct stat##bits *info), file, info)                    \
    STAT(fstatat##bits, NULL, (int at, const char *name, struct stat##bits *info, int flags),   \
         at, name, info, flags)

STATS()
STATS(64)

#endif
#endif
