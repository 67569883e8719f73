// A site generator that finds each page's partials on a search path of themes.
// It searches the whole path again for every use.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THEMES = 40, PARTIALS = 5, PAGES = 200 };

static unsigned load_partial(int partial) {
  char path[100], text[4096];
  for (int theme = 1; theme <= THEMES; theme++) {
    snprintf(path, sizeof path, "themes/%d/partial%d.html", theme, partial);
    int file = open(path, O_RDONLY);
    if (file < 0) continue;
    unsigned size = read(file, text, sizeof text);
    close(file);
    return size;
  }
  exit(1);
}

int main(void) {
  unsigned sizes[PARTIALS] = {0}, hash = 0;
  for (int page = 0; page < PAGES; page++) {
    for (int partial = 0; partial < PARTIALS; partial++) {
      sizes[partial] = load_partial(partial);
      for (unsigned i = 0; i < sizes[partial] * 100; i++) hash = (hash ^ i) * 16777619;
    }
  }
  printf("%u\n", hash);
}
