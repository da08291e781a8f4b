#include "ir_model/npu/checks/BarrierRules.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

/// A wait is compared with at most this many others of its task, which keeps the work linear.
constexpr std::size_t maxComparedWaits = 32;

bool orderedByQueue(const Ordering& ordering, TaskId producer, TaskId id) {
  const TaskGraph& graph = ordering.graph();
  const Queue& queue = graph.queueOf(id);
  const TaskId previous = graph.previousInQueue(id);
  if (!queue.keepsOrder() || previous == TaskId::None) return false;
  if (queue.order == QueueOrder::Serial && !graph.task(id).outOfOrder) return ordering.endsBy(producer, previous);
  const TaskId ended = queue.overlap > 0 ? graph.previousInQueue(id, queue.overlap + 1) : TaskId::None;
  return ordering.precedes(producer, previous) || (ended != TaskId::None && ordering.endsBy(producer, ended));
}

} // namespace

std::vector<Wait> redundantWaits(const Ordering& ordering) {
  const TaskGraph& graph = ordering.graph();
  std::vector<Wait> redundant;
  for (const TaskId task : ordering.sequence()) {
    llvm::SmallVector<BarrierId, 4> kept(graph.task(task).waits.begin(), graph.task(task).waits.end());
    for (const BarrierId barrier : graph.task(task).waits) {
      const auto isOrderedAnyway = [&](TaskId producer) {
        return orderedByQueue(ordering, producer, task) ||
               llvm::any_of(llvm::ArrayRef(kept).take_back(maxComparedWaits),
                            [&](BarrierId other) { return other != barrier && ordering.precedes(producer, other); });
      };
      // The start barrier needs a consumer for the runtime's sake.
      if (graph.barrier(barrier).isStart || !llvm::all_of(graph.barrier(barrier).producers, isOrderedAnyway)) continue;
      llvm::erase(kept, barrier);
      redundant.push_back({task, barrier});
    }
  }
  return redundant;
}

bool fitsSlots(std::uint64_t producerSlots, std::uint64_t consumerSlots, const Target& target) {
  return (!target.maxProducerSlots || producerSlots <= *target.maxProducerSlots) &&
         (!target.maxSlots || producerSlots + consumerSlots <= *target.maxSlots);
}

bool fitsSlots(const TaskGraph& graph, const Barrier& barrier, const Target& target) {
  return fitsSlots(graph.slotsOf(barrier.producers), graph.slotsOf(barrier.consumers), target);
}

std::optional<UnorderedReuse> findUnorderedReuse(const Ordering& ordering, llvm::ArrayRef<TaskId> oldConsumers,
                                                 llvm::ArrayRef<TaskId> newProducers) {
  for (const TaskId consumer : llvm::reverse(oldConsumers))
    for (const TaskId producer : newProducers)
      if (!ordering.precedes(consumer, producer)) return UnorderedReuse{consumer, producer};
  return std::nullopt;
}

} // namespace irscope::npu
