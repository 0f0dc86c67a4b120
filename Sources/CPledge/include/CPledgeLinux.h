// What PledgeAdapters needs on Linux, and Swift's modules there lack.

#ifndef CPLEDGE_LINUX_H
#define CPLEDGE_LINUX_H
#if defined(__linux__)

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

/// A new epoll instance, or -1 with `errno` set.
int pledge_epoll_create(void);
/// Replaces what `socket` is watched for.
void pledge_epoll_watch(int epoll, int socket, bool reading, bool writing);
/// A socket that is ready, or -1 if none is. It does not wait.
int pledge_epoll_next(int epoll);

long pledge_llistxattr(const char *path, void *names, size_t size);
long pledge_lgetxattr(const char *path, const char *name, void *value, size_t size);
int pledge_fsetxattr(int file, const char *name, const void *value, size_t size);

/// The `si_status` of a `siginfo_t`, which each C library keeps in a field of another name.
int pledge_status_of(const void *event);

// libcurl's stable ABI, so that its headers need not be installed. FoundationNetworking links the library, shared or
// static, and a weak declaration binds to that one without asking the linker for another.
#define PLEDGE_CURL(name) __asm__("curl_" #name) __attribute__((weak))

typedef struct pledge_curl_handle *pledge_curl;

typedef struct {
    int kind;
    pledge_curl easy;
    union {
        void *whatever;
        int result;
    };
} pledge_curl_message;

const char *pledge_curl_version(void) PLEDGE_CURL(version);
pledge_curl _Nullable pledge_curl_easy_init(void) PLEDGE_CURL(easy_init);
int pledge_curl_easy_setopt(pledge_curl easy, int option, ...) PLEDGE_CURL(easy_setopt);
void pledge_curl_easy_cleanup(pledge_curl easy) PLEDGE_CURL(easy_cleanup);
const char *pledge_curl_easy_strerror(int result) PLEDGE_CURL(easy_strerror);
pledge_curl _Nullable pledge_curl_slist_append(pledge_curl _Nullable list, const char *line) PLEDGE_CURL(slist_append);
void pledge_curl_slist_free_all(pledge_curl _Nullable list) PLEDGE_CURL(slist_free_all);
pledge_curl _Nullable pledge_curl_multi_init(void) PLEDGE_CURL(multi_init);
int pledge_curl_multi_setopt(pledge_curl multi, int option, ...) PLEDGE_CURL(multi_setopt);
int pledge_curl_multi_add_handle(pledge_curl multi, pledge_curl easy) PLEDGE_CURL(multi_add_handle);
int pledge_curl_multi_remove_handle(pledge_curl multi, pledge_curl easy) PLEDGE_CURL(multi_remove_handle);
int pledge_curl_multi_socket_action(pledge_curl multi, int socket, int events, int *running)
    PLEDGE_CURL(multi_socket_action);
pledge_curl_message *_Nullable pledge_curl_multi_info_read(pledge_curl multi, int *left) PLEDGE_CURL(multi_info_read);
int pledge_curl_multi_cleanup(pledge_curl multi) PLEDGE_CURL(multi_cleanup);

// Swift cannot call a variadic function. An option's value is a `long` or a pointer, or else a size of 64 bits.
static inline void pledge_curl_easy_set(pledge_curl easy, int option, long value) {
    pledge_curl_easy_setopt(easy, option, value);
}

static inline void pledge_curl_easy_set_size(pledge_curl easy, int option, int64_t value) {
    pledge_curl_easy_setopt(easy, option, value);
}

static inline void pledge_curl_multi_set(pledge_curl multi, int option, long value) {
    pledge_curl_multi_setopt(multi, option, value);
}

#pragma clang assume_nonnull end

#endif
#endif
