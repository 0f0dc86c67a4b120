#include "CPledgeLinux.h"

#if defined(__linux__)

#include <signal.h>
#include <sys/epoll.h>
#include <sys/xattr.h>

int pledge_epoll_create(void) { return epoll_create1(EPOLL_CLOEXEC); }

void pledge_epoll_watch(int epoll, int socket, bool reading, bool writing) {
    struct epoll_event event = {.events = (reading ? EPOLLIN : 0) | (writing ? EPOLLOUT : 0), .data.fd = socket};
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, &event);
    if (event.events != 0) epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event);
}

int pledge_epoll_next(int epoll) {
    struct epoll_event event;
    return epoll_wait(epoll, &event, 1, 0) == 1 ? event.data.fd : -1;
}

long pledge_llistxattr(const char *path, void *names, size_t size) { return llistxattr(path, names, size); }

long pledge_lgetxattr(const char *path, const char *name, void *value, size_t size) {
    return lgetxattr(path, name, value, size);
}

int pledge_fsetxattr(int file, const char *name, const void *value, size_t size) {
    return fsetxattr(file, name, value, size, 0);
}

int pledge_status_of(const void *event) { return ((const siginfo_t *)event)->si_status; }

#endif
