#include "engine/compiler/pch_heap.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static char *map(char *address, size_t size, int flags, int fd, off_t offset) {
  char *mapped = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, fd, offset);
  assert_ptr_not_equal(mapped, MAP_FAILED);
  return mapped;
}

static bool is_resident(char *page) {
  unsigned char state = 0;
  return mincore(page, 1, &state) == 0 && (state & 1);
}

// NVRTC's calls, in small.
TEST(pch_heap_holds_what_mmap_would_give_and_keeps_its_pages) {
  size_t page = (size_t)getpagesize();
  const char *text = FORMAT("%-*s%-*s", (int)page, "first", (int)page, "second");
  int fd = open(scratch_file("header.pch", text), O_RDONLY);
  pch_heap_reserve();
  char *heap = map(NULL, PCH_HEAP_BYTES, MAP_ANONYMOUS, -1, 0), *piece = heap + 2 * page;
  map(heap, PCH_HEAP_BYTES, MAP_FIXED | MAP_ANONYMOUS, -1, 0);
  assert_false(is_resident(heap));
  pch_heap_keep(page);
  assert_true(is_resident(heap));

  for (size_t offset = 0; offset <= page; offset += page) {
    assert_ptr_equal(map(piece, page, MAP_FIXED, fd, (off_t)offset), piece);
    assert_memory_equal(piece, text + offset, page);
    heap[0] = piece[0] = '!';
    map(heap, PCH_HEAP_BYTES, MAP_FIXED | MAP_ANONYMOUS, -1, 0);
    assert_true(is_resident(piece));
    assert_int_equal(heap[0] | piece[0] | piece[page - 1], 0);
  }
  close(fd);
}
