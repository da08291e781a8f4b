#include "ir_model/npu/schedule/Schedule.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace irscope::npu {
namespace {

std::string valueName(const Snapshot& snapshot, ValueId value) {
  return std::string(snapshot.text(snapshot.value(value).name));
}

/// "Convert" for `@VPU.SW::@builtin_Convert`.
std::string kernelName(std::string_view text) {
  llvm::StringRef name = "SW.Kernel";
  Lexer lexer(text);
  for (Token token = lexer.next(); token && token.text != "inputs"; token = lexer.next()) {
    if (token.kind == TokenKind::Open) lexer.skipGroup();
    if (token.kind == TokenKind::Symbol) name = token.text.substr(1);
  }
  name.consume_front("builtin_");
  return unquoted(name);
}

} // namespace

std::uint64_t TaskGraph::slotsOf(std::span<const TaskId> users) const {
  std::uint64_t slots = 0;
  for (const TaskId user : users) slots += task(user).slots;
  return slots;
}

BarrierId TaskGraph::addBarrier(Barrier barrier) {
  barriers.push_back(std::move(barrier));
  return idAt<BarrierId>(barriers.size() - 1);
}

void TaskGraph::addWait(TaskId task, BarrierId barrier) {
  if (llvm::is_contained(tasks[indexOf(task)].waits, barrier)) return;
  tasks[indexOf(task)].waits.push_back(barrier);
  barriers[indexOf(barrier)].consumers.push_back(task);
}

void TaskGraph::addUpdate(TaskId task, BarrierId barrier) {
  if (llvm::is_contained(tasks[indexOf(task)].updates, barrier)) return;
  tasks[indexOf(task)].updates.push_back(barrier);
  barriers[indexOf(barrier)].producers.push_back(task);
}

TaskId Schedule::taskAt(OpId op) const {
  const auto after = std::ranges::upper_bound(tasks, op, {}, &Task::op);
  if (after == tasks.begin() || op >= snapshot->op(after[-1].op).subtreeEnd) return TaskId::None;
  return idAt<TaskId>(after - tasks.begin() - 1);
}

BarrierId Schedule::barrierAt(OpId op) const {
  if (stage == Stage::Async) return BarrierId::None;
  const auto found = std::ranges::lower_bound(barriers, op, {}, &Barrier::op);
  return found != barriers.end() && found->op == op ? idAt<BarrierId>(found - barriers.begin()) : BarrierId::None;
}

std::vector<std::uint64_t> Schedule::cmxPeaks() const {
  std::vector<std::uint64_t> peaks;
  for (const Memory& memory : memories)
    if (memory.kind == MemoryKind::Cmx) peaks.push_back(memory.peak);
  return peaks;
}

std::string Schedule::kindOf(TaskId id) const {
  const OpId body = task(id).body;
  llvm::StringRef name = snapshot->name(body);
  if (name == "VPUIP.SW.Kernel") return kernelName(snapshot->ownText(body).front());
  if (name == "VPUIP.NCEClusterTask")
    if (const auto type = findAttribute(*snapshot, body, "task_type"))
      return unquoted(insideBrackets(*type).value_or(*type));
  name.consume_front("VPUIP.");
  return name.str();
}

std::string Schedule::layerOf(TaskId id) const {
  const std::string layer = irscope::layerOf(*snapshot, task(id).body);
  return layer.empty() ? irscope::layerOf(*snapshot, task(id).op) : layer;
}

std::string Schedule::nameOf(BarrierId id) const {
  const IdRange<ValueId> results = snapshot->op(barrier(id).op).results;
  return results.empty() ? "#" + std::to_string(indexOf(id)) : valueName(*snapshot, results.first);
}

std::string Schedule::nameOf(BufferId id) const { return valueName(*snapshot, buffer(id).value); }

} // namespace irscope::npu
