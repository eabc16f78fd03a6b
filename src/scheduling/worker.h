#pragma once

#include <atomic>
#include <list>
#include <thread>
#include <vector>

#include "scheduling/placement.h"
#include "scheduling/request.h"
#include "xiyi/statistics.h"

namespace xiyi::scheduling {

// A thread that gathers its requests' passes into batches and runs them on its own device.
//
// There is no timer: when idle it starts at once with what there is, and whatever arrives meanwhile
// makes the next batch. Requests take turns, a pass each, until the token budget is met.
class Worker {
 public:
  // `unfinished` is counted down, and notified, just before a request is done.
  Worker(kernels::Isa isa, const Place& place, size_t batch_tokens,
         std::atomic<uint32_t>& unfinished);
  ~Worker();

  // Any thread may call these four.
  void Accept(Request request);
  // The weight of its unfinished requests.
  size_t load() const { return load_; }
  bool IsCaller() const;
  void AddTo(Statistics& statistics) const;

  // Ends its requests with kCancelled, and then its thread. It must accept no more.
  void RequestStop();

 private:
  struct Active;
  struct Slot {
    Active* owner;
    Pass pass;
  };

  void Wake();
  void Serve();
  void TakeIntake();
  static void Advance(Active& active);
  void FillBatch();
  nn::Output EncodeBatch();
  void RunBatch();
  void Retire();

  const size_t batch_tokens_;
  std::atomic<uint32_t>& unfinished_;

  // The newest of a chain of accepted requests. The thread takes the whole chain at once, so no
  // link is ever read while another thread can reuse it.
  std::atomic<Active*> intake_ = nullptr;
  std::atomic<size_t> load_ = 0;
  std::atomic<uint32_t> wakes_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<uint64_t> batches_ = 0;
  std::atomic<uint64_t> tokens_ = 0;
  std::atomic<double> encoder_seconds_ = 0;

  // The thread's own. It is the first to touch their memory, which so lies on its NUMA node.
  kernels::Device device_;
  std::list<std::unique_ptr<Active>> active_;
  std::vector<Slot> batch_;
  std::vector<const nn::Sequence*> sequences_;
  nn::LabelStates label_states_;

  std::thread thread_;
};

}  // namespace xiyi::scheduling
