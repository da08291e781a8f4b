#include "ir_model/npu/checks/BarrierRules.h"
#include "ir_model/npu/checks/Checks.h"
#include "ir_model/npu/order/Execution.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

constexpr const char* chooseTarget = "The IR does not say, so choose a target.";

std::vector<BarrierId> barriersWhere(const Schedule& schedule, llvm::function_ref<bool(const Barrier&)> matches) {
  std::vector<BarrierId> found;
  for (const BarrierId id : schedule.barrierIds())
    if (matches(schedule.barrier(id))) found.push_back(id);
  return found;
}

Finding barrierFinding(const Schedule& schedule, BarrierId id, FindingKind kind, Severity severity, const char* problem,
                       std::string message) {
  const Barrier& barrier = schedule.barrier(id);
  return {.kind = kind,
          .severity = severity,
          .title = llvm::formatv("Barrier {0} {1}", schedule.nameOf(id), problem),
          .message = std::move(message),
          .ops = {barrier.op},
          .barriers = {id},
          .identity = barrier.producers.empty() ? "" : identityOf(schedule, barrier.producers.front())};
}

/// Where the target leaves a limit open, what holds on every bundled chip needs no guess.
bool holdsOnEveryChip(const Target& known, llvm::function_ref<bool(const Target&)> holds) {
  const bool isOfBundledKind = known.architecture.empty() && !bundledTargets().empty();
  return isOfBundledKind && llvm::all_of(bundledTargets(), [&](const Target& chip) {
           Target completed = known;
           completed.tiles = known.tiles.value_or(1);
           fillUnknown(completed, chip);
           return holds(completed);
         });
}

void checkIdRange(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  const auto outOfRangeOn = [&](const Target& target) {
    const std::optional<std::uint32_t> count = target.barrierCount();
    return barriersWhere(schedule, [&](const Barrier& barrier) {
      return barrier.physicalId && (*barrier.physicalId < 0 || (count && *barrier.physicalId >= *count));
    });
  };
  const std::optional<std::uint32_t> count = schedule.target.barrierCount();
  const std::vector<BarrierId> faulty = outOfRangeOn(schedule.target);
  addFindings(checked, faulty.size(), [&](std::size_t index) {
    const std::string range =
        count ? llvm::formatv("this chip has the {0} ids from 0 to {1}", *count, std::int64_t{*count} - 1).str()
              : "ids start at 0";
    return barrierFinding(schedule, faulty[index], FindingKind::BarrierId, Severity::Error, "has an id out of range",
                          llvm::formatv("There is no {0}: {1}.", describe(schedule, faulty[index]), range));
  });
  if (!count && schedule.barriers.front().physicalId && !holdsOnEveryChip(schedule.target, [&](const Target& chip) {
        return outOfRangeOn(chip).size() == faulty.size();
      }))
    checked.findings.push_back(
        unchecked(schedule.function, "Number of barrier ids unknown",
                  std::string("Physical ids were not checked against the number that the chip has. ") + chooseTarget));
}

void checkSlots(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  const Target& target = schedule.target;
  const auto overfullOn = [&](const Target& chip) {
    return barriersWhere(schedule, [&](const Barrier& barrier) { return !fitsSlots(schedule, barrier, chip); });
  };
  const std::vector<BarrierId> faulty = overfullOn(target);
  addFindings(checked, faulty.size(), [&](std::size_t index) {
    const Barrier& barrier = schedule.barrier(faulty[index]);
    const std::uint64_t producers = schedule.slotsOf(barrier.producers);
    const bool tooManyProducers = target.maxProducerSlots && producers > *target.maxProducerSlots;
    const char* const outlook = !barrier.physicalId ? "It must be split before ids are assigned."
                                : target.workloadManagement == true
                                    ? "With workload management the compiler does not enforce this."
                                    : "Split it into several barriers.";
    return barrierFinding(
        schedule, faulty[index], FindingKind::SlotLimit,
        barrier.physicalId && target.workloadManagement != true ? Severity::Error : Severity::Warning,
        "has too many users",
        llvm::formatv("The producers of {0} take {1} slots and its consumers {2}; the limit is {3} {4}. {5}",
                      describe(schedule, faulty[index]), producers, schedule.slotsOf(barrier.consumers),
                      tooManyProducers ? *target.maxProducerSlots : *target.maxSlots,
                      tooManyProducers ? "for producers" : "in all", outlook));
  });
  if ((!target.maxSlots || !target.maxProducerSlots) &&
      !holdsOnEveryChip(target, [&](const Target& chip) { return overfullOn(chip).size() == faulty.size(); }))
    checked.findings.push_back(
        unchecked(schedule.function, "Slot limits unknown",
                  std::string("Barriers were not checked against the chip's limits on users. ") + chooseTarget));
}

void checkIdReuse(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  if (std::ranges::count(checked.findings, FindingKind::Deadlock, &Finding::kind) > 0) return;
  const std::vector<BarrierId> holders = previousHolders(schedule);
  std::vector<std::pair<BarrierId, UnorderedReuse>> unordered;
  for (const BarrierId id : schedule.barrierIds())
    if (const BarrierId holder = holders[indexOf(id)]; holder != BarrierId::None)
      if (const auto reuse =
              findUnorderedReuse(checked.ordering, schedule.barrier(holder).consumers, schedule.barrier(id).producers))
        unordered.emplace_back(id, *reuse);

  // Without workload management compilers count on the stall, so all cases together are one warning.
  const bool isFault = schedule.target.workloadManagement == true;
  addFindings(checked, isFault ? unordered.size() : !unordered.empty(), [&](std::size_t index) {
    const auto [id, reuse] = unordered[index];
    const BarrierId holder = holders[indexOf(id)];
    Finding finding = barrierFinding(
        schedule, id, FindingKind::BarrierReuse, isFault ? Severity::Error : Severity::Warning,
        "reuses an id too early",
        llvm::formatv(
            "The id of {0} passes to {1}, but nothing makes its consumer {2} precede the new producer {3}. {4}",
            describe(schedule, holder), schedule.nameOf(id), describe(schedule, reuse.consumer),
            describe(schedule, reuse.producer),
            isFault ? "With workload management the wrong counter may be lowered. Order the two, or use another id."
                    : "Without workload management the runtime holds the producer back, which only costs time."));
    if (!isFault && unordered.size() > 1)
      finding.message += llvm::formatv(" The same goes for {0:N} barriers in all.", unordered.size());
    finding.ops.push_back(schedule.barrier(holder).op);
    finding.barriers.push_back(holder);
    finding.tasks = {reuse.consumer, reuse.producer};
    return finding;
  });
}

void adviseOnWaits(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  const std::vector<Wait> waits = redundantWaits(checked.ordering);
  addFindings(checked, waits.size(), [&](std::size_t index) -> Finding {
    const auto [task, barrier] = waits[index];
    return {.kind = FindingKind::RedundantWait,
            .severity = Severity::Note,
            .title = llvm::formatv("{0} need not wait for {1}", briefly(schedule, task), schedule.nameOf(barrier)),
            .message = llvm::formatv("{0} waits for {1}, {2}.", describe(schedule, task), describe(schedule, barrier),
                                     schedule.barrier(barrier).producers.empty()
                                         ? "which has no producer and is open from the outset"
                                         : "but its queue or its other waits already put it after every producer"),
            .ops = {schedule.task(task).op},
            .tasks = {task},
            .barriers = {barrier},
            .identity = identityOf(schedule, task)};
  });
}

Finding overflowFinding(const Schedule& schedule, BufferId id) {
  const Buffer& buffer = schedule.buffer(id);
  const Memory& memory = schedule.memory(buffer.memory);
  const bool tileExists =
      memory.kind != MemoryKind::Cmx || !schedule.target.tiles || memory.index < *schedule.target.tiles;
  const std::string problem = !tileExists ? llvm::formatv("the chip has only {0} tiles", *schedule.target.tiles).str()
                                          : llvm::formatv("that is {0:N} bytes past its size of {1:N}",
                                                          buffer.span.end - *memory.capacity, *memory.capacity)
                                                .str();
  return {.kind = FindingKind::Overflow,
          .title = llvm::formatv("{0} {1} {2}", schedule.nameOf(id), tileExists ? "overflows" : "lies in the missing",
                                 memory.name),
          .message = llvm::formatv("{0}, declared on line {1} and first used by {2}, covers {3} of {4}: {5}.",
                                   schedule.nameOf(id), schedule.snapshot->line(buffer.op),
                                   describe(schedule, buffer.firstTask), describe(buffer.span), memory.name, problem),
          .ops = {schedule.task(buffer.firstTask).op, buffer.op},
          .tasks = {buffer.firstTask},
          .buffers = {id},
          .identity = memory.name + identityOf(schedule, buffer.firstTask)};
}

void checkCapacity(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  std::vector<BufferId> faulty;
  const Buffer* unplaced = nullptr;
  bool sizeIsUnknown = false;
  for (const auto [index, buffer] : llvm::enumerate(schedule.buffers)) {
    const Memory& memory = schedule.memory(buffer.memory);
    if (!buffer.hasAddress) {
      if (!unplaced) unplaced = &buffer;
      continue;
    }
    const bool isCmx = memory.kind == MemoryKind::Cmx;
    sizeIsUnknown |= isCmx && !memory.capacity;
    if ((memory.capacity && buffer.span.end > *memory.capacity) ||
        (isCmx && schedule.target.tiles && memory.index >= *schedule.target.tiles))
      faulty.push_back(idAt<BufferId>(index));
  }
  addFindings(checked, faulty.size(), [&](std::size_t index) { return overflowFinding(schedule, faulty[index]); });
  if (unplaced)
    checked.findings.push_back(
        unchecked(unplaced->op, "Buffers without addresses",
                  llvm::formatv("{0} has no address yet, so whether all buffers fit and keep apart is open.",
                                schedule.nameOf(idAt<BufferId>(unplaced - schedule.buffers.data())))));
  if (sizeIsUnknown)
    checked.findings.push_back(
        unchecked(schedule.function, "Size of CMX unknown",
                  std::string("Buffers were not checked against the size of CMX. ") + chooseTarget));
}

} // namespace

void checkBarriers(CheckedSchedule& checked) {
  if (checked.schedule.stage != Stage::Tasks || checked.schedule.barriers.empty()) return;
  checkIdRange(checked);
  checkSlots(checked);
  checkIdReuse(checked);
  adviseOnWaits(checked);
}

void checkMemory(CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  if (schedule.addressesPending) {
    checked.findings.push_back(
        unchecked(schedule.function, "Not allocated yet",
                  "Addresses are provisional, so they were not checked against the size of CMX."));
    return;
  }
  checkCapacity(checked);
  addFindings(checked, schedule.misalignments.size(), [&](std::size_t index) -> Finding {
    const Misalignment& fault = schedule.misalignments[index];
    return {.kind = FindingKind::Misalignment,
            .title = llvm::formatv("Misaligned buffer on line {0}", schedule.snapshot->line(fault.op)),
            .message = llvm::formatv(
                "{0} must start at a multiple of {1:N}, but this one starts at {2:N}. The next such address is {3:N}.",
                fault.swizzled ? "A buffer with this swizzling key" : "An allocation in CMX", fault.alignment,
                fault.address, llvm::alignTo(fault.address, fault.alignment)),
            .ops = {fault.op},
            .identity = std::to_string(fault.address)};
  });
}

} // namespace irscope::npu
