#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>
#include <latch>

#include <array>
#include <future>
#include <numeric>
#include <thread>

#include "base/arena.h"
#include "base/file.h"
#include "base/json.h"
#include "base/thread_pool.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

TEST(ThreadPool, RunsEveryTaskOnceOnAThreadOfItsOwn) {
  for (const size_t threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (size_t count = 0; count < 200; ++count) {
      std::vector<int> runs(count);
      std::vector<size_t> by_thread(threads);  // Unsynchronised, as scratch memory is.
      pool.ParallelFor(count, [&](size_t task, size_t thread) {
        ++runs[task];
        ++by_thread.at(thread);
      });
      ASSERT_THAT(runs, ::testing::Each(1));
      ASSERT_EQ(std::reduce(by_thread.begin(), by_thread.end()), count);
    }
  }
}

TEST(ThreadPool, WakesItsThreadsAfterTheyHaveSlept) {
  ThreadPool pool(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::atomic<int> arrived = 0;
  // Neither task ends until the other has begun.
  pool.ParallelFor(2, [&](size_t, size_t) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 2);
}

TEST(ThreadPool, KeepsEachThreadOnItsCore) {
  const std::vector<Core> cores(2, ReadTopology().cores.back());
  ThreadPool pool(2, cores);
  std::atomic<int> arrived = 0;
  Topology seen;
  pool.ParallelFor(2, [&](size_t, size_t thread) {
    if (thread == 1) seen = ReadTopology();
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  ASSERT_EQ(seen.cores.size(), 1);
  EXPECT_EQ(seen.cores[0].cpus, cores[1].cpus);
}

TEST(Arena, SettlesOnOneAlignedBlock) {
  Arena arena;
  const auto job = [&] {
    arena.Reset();
    std::vector<char*> buffers;
    for (const size_t size : {1, 3 << 20, 100, 5 << 20}) {
      buffers.push_back(arena.Allocate<char>(size));
      std::fill_n(buffers.back(), size, 1);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(buffers.back()) % kCacheLine, 0);
    }
    return buffers;
  };
  job();
  const std::vector<char*> settled = job();
  EXPECT_EQ(job(), settled);
}

TEST(AtomicFile, LeavesTheOldFileUntilCommitted) {
  const TemporaryFolder folder;
  WriteBytes(folder / "f", "old");
  AtomicFile(folder / "f").file().Write("abandoned");
  EXPECT_EQ(ReadBytes(folder / "f"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);

  AtomicFile file(folder / "f");
  file.file().Write("new");
  file.Commit();
  EXPECT_EQ(ReadBytes(folder / "f"), "new");
}

TEST(FileLock, AChildForkedWhileAnotherThreadHoldsItGetsItsTurn) {
  const TemporaryFolder folder;
  std::promise<void> held;
  std::promise<void> forked;
  std::thread holder([&] {
    const FileLock lock(folder / "f");
    held.set_value();
    forked.get_future().wait();
    WriteBytes(folder / "f", "whole");
  });
  held.get_future().wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const FileLock lock(folder / "f");
    _exit(fs::exists(folder / "f") ? 0 : 1);
  }
  forked.set_value();
  holder.join();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(FileLock, EndsWithItsHolderThoughAChildLivesOn) {
  const TemporaryFolder folder;
  std::array<int, 2> started{};
  std::array<int, 2> finished{};
  ASSERT_EQ(pipe(started.data()) + pipe(finished.data()), 0);
  char byte = 0;
  const pid_t holder = fork();
  if (holder == 0) {
    close(finished[1]);
    const FileLock lock(folder / "f");
    if (fork() != 0) _exit(0);
    close(started[1]);
    _exit(static_cast<int>(read(finished[0], &byte, 1)));
  }
  close(started[1]);
  EXPECT_EQ(read(started[0], &byte, 1), 0);
  waitpid(holder, nullptr, 0);
  EXPECT_EQ(flock(File(folder / "f.lock", O_RDWR).descriptor(), LOCK_EX | LOCK_NB), 0);
  for (const int end : {started[0], finished[0], finished[1]}) close(end);
}

TEST(File, NamesThePathAndTheCause) {
  EXPECT_THAT([] { File("/dev/full", O_WRONLY).Write("x"); },
              FailsWith(ErrorCode::kIo, "/dev/full: No space left"));
  EXPECT_THAT([] { MappedFile("/"); }, FailsWith(ErrorCode::kIo, "Is a directory"));
  EXPECT_THAT([] { ReadFile("/dev/zero", 100); },
              FailsWith(ErrorCode::kLimitExceeded, "100 bytes"));
}

TEST(Json, RefusesWhatItCouldNotHandleWhole) {
  const auto parsing = [](const std::string& json) {
    return [json] { ParseJson(json, "it", ErrorCode::kModel); };
  };
  EXPECT_THAT(parsing(std::string(100'000, '[')), FailsWith(ErrorCode::kModel, "nested"));
  EXPECT_THAT(parsing({"{}\0x", 4}), FailsWith(ErrorCode::kModel, "NUL"));
}

TEST(CoreClaim, PoolsShareTheCoresOnlyWhileSeveralAreBusy) {
  CoreClaim::SetBudget(4);
  ThreadPool pool(4);
  const auto highest_thread = [&] {
    std::vector<size_t> threads(4000, SIZE_MAX);
    pool.ParallelFor(threads.size(), [&](size_t task, size_t thread) { threads[task] = thread; });
    return std::ranges::max(threads);
  };
  const CoreClaim own(4);
  EXPECT_EQ(CoreClaim::ShareOf(4), 4);
  {
    const CoreClaim second(4);
    EXPECT_EQ(CoreClaim::ShareOf(4), 2);
    EXPECT_LT(highest_thread(), 2);
    const CoreClaim third(40);
    EXPECT_EQ(highest_thread(), 0);
  }
  // Each of these tasks waits for the others, so all four threads must be back.
  std::latch all(4);
  pool.ParallelFor(4, [&](size_t /*task*/, size_t /*thread*/) { all.arrive_and_wait(); });
}

}  // namespace
}  // namespace xiyi::testing
