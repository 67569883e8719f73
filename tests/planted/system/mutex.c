// Four threads take turns at one mutex. Without an argument, each thread sleeps while it holds the mutex.
#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void compute(void) {
  for (volatile long step = 0; step < 4000000; step++) {}
}

static void *work(void *is_healthy) {
  for (int round = 0; round < 25; round++) {
    if (is_healthy) compute();
    pthread_mutex_lock(&mutex);
    if (!is_healthy) nanosleep(&(struct timespec){.tv_nsec = 15000000}, 0);
    pthread_mutex_unlock(&mutex);
  }
  return 0;
}

int main(int count, char **arguments) {
  pthread_t threads[4];
  for (int at = 0; at < 4; at++) pthread_create(&threads[at], 0, work, arguments[1]);
  for (int at = 0; at < 4; at++) pthread_join(threads[at], 0);
}
