#include "ir_model/npu/reading/OpSyntax.h"
#include "ir_model/npu/reading/TaskBodies.h"
#include "ir_model/snapshot/Symbols.h"
#include "ir_model/text/Mentions.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope::npu {
namespace {

std::optional<Stage> stageMarkedBy(std::string_view opName) {
  if (opName == "VPURT.Task") return Stage::Tasks;
  if (opName == "async.execute") return Stage::Async;
  if (isAllocation(opName) || opName == "VPUIP.StaticAlloc") return Stage::Bufferized;
  return std::nullopt;
}

bool declaresBarrier(std::string_view opName) {
  return opName == "VPURT.ConfigureBarrier" || opName == "VPURT.DeclareVirtualBarrier";
}

bool isLoop(std::string_view opName) {
  return isOneOf(opName, {"scf.for", "scf.forall", "scf.parallel", "scf.while", "affine.for", "affine.parallel"});
}

/// True for ops whose nested ops do the work.
bool isWrapper(std::string_view opName) {
  return isLoop(opName) || isOneOf(opName, {"scf.if", "scf.execute_region", "scf.index_switch", "affine.if",
                                            "memref.alloca_scope", "VPUIP.NCEClusterTiling"});
}

std::optional<Cycles> cyclesOf(const OpSyntax& syntax) {
  const auto begin = syntax.integer("cycleBegin");
  const auto end = syntax.integer("cycleEnd");
  if (!begin || !end || *begin < 0 || *end < *begin) return std::nullopt;
  return Cycles{std::uint64_t(*begin), std::uint64_t(*end)};
}

Queue makeQueue(const QueueKey& key, const Schedule& schedule) {
  const Target& target = schedule.target;
  const std::string unit = std::to_string(key.unit);
  Queue queue{std::string(key.part), key.engine, QueueOrder::Serial, key.unit};
  switch (key.engine) {
  case Engine::Dma:
    queue.name = "DMA " + unit + (key.part.empty() ? "" : " ") + queue.name;
    queue.overlap = target.dmaChannels == true ? 2 : 0;
    break;
  case Engine::Dpu:
    queue.name = "DPU " + unit;
    queue.order = target.dpusPerTile > 1U ? QueueOrder::Shared : QueueOrder::Pipelined;
    break;
  case Engine::Shave:
    queue.name = "SHAVE " + unit + (key.list < 0 ? "" : "." + std::to_string(key.list));
    if (key.list < 0) queue.order = QueueOrder::Shared;
    break;
  case Engine::M2i: queue.name = "M2I"; break;
  case Engine::Other:
    if (key.part == "Other") queue.order = QueueOrder::Unqueued;
    break;
  }
  if (schedule.stage == Stage::Async) queue.order = QueueOrder::Unqueued;
  return queue;
}

class ScheduleReader {
public:
  ScheduleReader(Schedule& schedule, const std::stop_token& stop)
      : m_schedule(schedule), m_snapshot(*schedule.snapshot), m_log(schedule), m_stop(stop) {}

  void read(const Declarations& declared) {
    if (m_schedule.stage == Stage::Bufferized)
      readProgram(m_schedule.function);
    else
      readTasks();
    for (auto& [key, tasks] : m_queues) {
      for (const TaskId task : tasks) m_schedule.tasks[indexOf(task)].queue = idAt<QueueId>(m_schedule.queues.size());
      m_schedule.queues.push_back(makeQueue(key, m_schedule));
      m_schedule.queues.back().tasks = std::move(tasks);
    }
    noteDamage();
    m_log.finish(declared);
    if (m_usesWorkloadManagement && !declared.target.workloadManagement) m_schedule.target.workloadManagement = true;
  }

private:
  void giveUp(OpId op, std::string reason) { m_schedule.unmodelled.push_back({op, std::move(reason)}); }

  TaskId beginTask(OpId op) {
    const auto firstAccess = idAt<AccessId>(m_schedule.accesses.size());
    m_schedule.tasks.push_back({.op = op, .body = op, .accesses = {firstAccess, firstAccess}});
    return idAt<TaskId>(m_schedule.tasks.size() - 1);
  }

  void enqueue(TaskId task, const QueueKey& key) {
    std::vector<TaskId>& queue = m_queues[key];
    m_schedule.tasks[indexOf(task)].position = queue.size();
    queue.push_back(task);
  }

  void readTasks() {
    // Growing these one by one would copy hundreds of megabytes in a long schedule. Pages never used cost nothing.
    const std::size_t ops = m_snapshot.descendants(m_schedule.function).size();
    m_schedule.tasks.reserve(ops / 2);
    m_schedule.buffers.reserve(ops);
    m_schedule.accesses.reserve(ops);
    for (const OpId op : m_snapshot.children(m_schedule.function))
      if (declaresBarrier(m_snapshot.name(op))) readBarrier(op);
    const auto isPhysical = [](const Barrier& barrier) { return barrier.physicalId.has_value(); };
    if (llvm::any_of(m_schedule.barriers, isPhysical) && !llvm::all_of(m_schedule.barriers, isPhysical))
      giveUp(m_schedule.function, "Some barriers have physical ids and some have none.");
    const IdRange<OpId> body = m_snapshot.descendants(m_schedule.function);
    if (llvm::any_of(m_snapshot.children(m_schedule.function),
                     [&](OpId op) { return m_snapshot.op(op).block != m_snapshot.op(body.first).block; }))
      giveUp(m_schedule.function, "The function has branches, and the checks follow none.");

    for (const OpId op : m_snapshot.children(m_schedule.function)) {
      if (m_stop.stop_requested()) return;
      const std::string_view name = m_snapshot.name(op);
      if (name == "VPURT.DeclareBuffer" || declaresBarrier(name)) continue;
      if (name == "VPURT.Task")
        readTask(op);
      else if (name == "async.execute" && m_schedule.stage == Stage::Async)
        readAsyncTask(op);
      else if (name == "async.await" && !m_snapshot.op(op).uses.empty())
        readAwait(op);
      else if (!touchesNothing(name) && (touchesBuffers(op) || holdsTasks(op)))
        giveUp(op, llvm::formatv("{0} is not a task, so what it holds or touches has no place in the order.", name));
    }
  }

  bool holdsTasks(OpId op) const {
    return llvm::any_of(m_snapshot.descendants(op),
                        [&](OpId inner) { return stageMarkedBy(m_snapshot.name(inner)) > Stage::Bufferized; });
  }

  bool touchesBuffers(OpId op) {
    for (const OpId inner : IdRange<OpId>{op, m_snapshot.op(op).subtreeEnd})
      for (const UseId use : m_snapshot.op(inner).uses)
        if (const View::Kind kind = m_log.viewOf(use).kind; kind == View::Kind::Memory || kind == View::Kind::Bundle)
          return true;
    return false;
  }

  void readBarrier(OpId op) {
    const OpSyntax syntax(m_snapshot, op);
    Barrier barrier{.op = op, .isStart = syntax.flag("isStartBarrier"), .isFinal = syntax.flag("isFinalBarrier")};
    if (m_snapshot.name(op) == "VPURT.ConfigureBarrier") {
      barrier.physicalId = parseInteger(insideBrackets(m_snapshot.ownText(op).front()).value_or(""));
      if (!barrier.physicalId) giveUp(op, "The barrier's physical id is unreadable.");
    }
    m_usesWorkloadManagement |= syntax.attribute("wlmPage").has_value();
    m_barriers[indexOf(op)] = m_schedule.addBarrier(std::move(barrier));
  }

  void readTask(OpId op) {
    const TaskId task = beginTask(op);
    const OpSyntax syntax(m_snapshot, op);
    m_usesWorkloadManagement |= syntax.clause("wlmPage") || syntax.clause("enqueueTarget");
    for (const auto [clause, use] : syntax.operands()) {
      const auto barrier = m_barriers.find(indexOf(definerOf(use)));
      if (clause == "profiling_data")
        m_log.addWhole({op, use, true});
      else if (barrier == m_barriers.end() || !isOneOf(clause, {"waits", "updates", "enqueueTarget"}))
        giveUp(op, llvm::formatv("{0} is not a declared barrier in a waits or updates clause.",
                                 m_snapshot.text(m_snapshot.use(use).text)));
      else if (clause == "waits")
        m_schedule.addWait(task, barrier->second);
      else if (clause == "updates")
        m_schedule.addUpdate(task, barrier->second);
    }
    m_schedule.tasks.back().cycles = cyclesOf(syntax);
    enqueue(task, readBodies(op).value_or(QueueKey{.part = "Other"}));
  }

  /// For a value that nothing defines, the user, which is no barrier or task either.
  OpId definerOf(UseId id) const {
    const Use& use = m_snapshot.use(id);
    return use.value == ValueId::None ? use.user : m_snapshot.value(use.value).op;
  }

  /// The first op that does work stands for the task.
  std::optional<QueueKey> readBodies(OpId parent) {
    std::optional<QueueKey> first;
    for (const OpId op : m_snapshot.children(parent)) {
      const std::string_view name = m_snapshot.name(op);
      if (touchesNothing(name)) continue;
      const bool wraps = name == "VPUIP.NCEClusterTiling";
      if (!first && !wraps) m_schedule.tasks.back().body = op;
      const std::optional<QueueKey> key = wraps ? readBodies(op) : readTaskBody(m_schedule, m_log, op);
      if (!first) first = key;
    }
    return first;
  }

  /// The barrier that stands for the token of the task that gives an operand, or None.
  BarrierId tokenOf(UseId use) {
    const OpId definer = definerOf(use);
    const TaskId producer = m_schedule.taskAt(definer);
    if (producer == TaskId::None || definer == m_snapshot.use(use).user) return BarrierId::None;
    if (m_schedule.task(producer).updates.empty())
      m_schedule.addUpdate(producer, m_schedule.addBarrier({.op = definer}));
    return m_schedule.task(producer).updates.front();
  }

  void readAsyncTask(OpId op) {
    const TaskId task = beginTask(op);
    for (const UseId use : m_snapshot.op(op).uses) {
      if (const BarrierId token = tokenOf(use); token != BarrierId::None)
        m_schedule.addWait(task, token);
      else
        giveUp(op, llvm::formatv("{0} does not come from an earlier async.execute.",
                                 m_snapshot.text(m_snapshot.use(use).text)));
    }
    for (const BarrierId token : m_awaited) m_schedule.addWait(task, token);
    const OpSyntax syntax(m_snapshot, op);
    m_schedule.tasks.back().cycles = cyclesOf(syntax);
    QueueKey key = readBodies(op).value_or(QueueKey{.part = "Other"});
    const Extents ports = parseExtents(syntax.attribute("VPUIP.executorIdx")).value_or(Extents());
    if (key.engine == Engine::Dma && !ports.empty() && ports.front() < maxUnits) key.unit = ports.front();
    enqueue(task, key);
  }

  /// The function itself waits, so all that it starts afterwards follows the awaited task.
  void readAwait(OpId op) {
    const BarrierId token = tokenOf(m_snapshot.op(op).uses.first);
    if (token == BarrierId::None || llvm::is_contained(m_awaited, token)) return;
    const Task& awaited = m_schedule.task(m_schedule.barrier(token).producers.front());
    std::erase_if(m_awaited, [&](BarrierId earlier) { return llvm::is_contained(awaited.waits, earlier); });
    m_awaited.push_back(token);
  }

  void readProgram(OpId parent) {
    for (const OpId op : m_snapshot.children(parent)) {
      if (m_stop.stop_requested()) return;
      const std::string_view name = m_snapshot.name(op);
      if (isWrapper(name)) {
        const auto firstAccess = idAt<AccessId>(m_schedule.accesses.size());
        const auto firstTask = idAt<TaskId>(m_schedule.tasks.size());
        readProgram(op);
        if (isLoop(name)) keepAliveThroughout(op, firstTask, firstAccess);
      } else if ((!touchesNothing(name) || name.ends_with("return")) && touchesBuffers(op)) {
        const TaskId task = beginTask(op);
        readTaskBody(m_schedule, m_log, op);
        enqueue(task, {.part = "Program"});
      }
    }
  }

  /// A buffer from outside a loop is needed again in the next turn.
  void keepAliveThroughout(OpId loop, TaskId firstTask, AccessId firstAccess) {
    for (const Access& access : llvm::drop_begin(m_schedule.accesses, indexOf(firstAccess))) {
      Buffer& buffer = m_schedule.buffers[indexOf(access.buffer)];
      if (m_snapshot.encloses(loop, buffer.op)) continue;
      buffer.firstTask = std::min(buffer.firstTask, firstTask);
      buffer.lastTask = idAt<TaskId>(m_schedule.tasks.size() - 1);
    }
  }

  /// Damage anywhere in the module counts, as it may have cost a declaration.
  void noteDamage() {
    OpId outermost = m_schedule.function;
    while (m_snapshot.op(outermost).parent != OpId::None) outermost = m_snapshot.op(outermost).parent;
    const ByteRange text = m_snapshot.op(outermost).text;
    for (const Diagnostic& diagnostic : m_snapshot.diagnostics())
      if (diagnostic.severity == Severity::Error && text.begin <= diagnostic.where.begin &&
          diagnostic.where.begin <= text.end) {
        const OpId op = m_snapshot.opAt(diagnostic.where.begin);
        return giveUp(op == OpId::None ? m_schedule.function : op, "The text is damaged: " + diagnostic.message + ".");
      }
  }

  Schedule& m_schedule;
  const Snapshot& m_snapshot;
  AccessLog m_log;
  const std::stop_token& m_stop;
  std::map<QueueKey, std::vector<TaskId>> m_queues;
  llvm::DenseMap<std::uint32_t, BarrierId> m_barriers; ///< By op.
  std::vector<BarrierId> m_awaited;
  bool m_usesWorkloadManagement = false;
};

/// The functions that hold schedules, each with the latest stage that any of its ops shows.
std::map<OpId, Stage> findFunctions(const Snapshot& snapshot) {
  std::vector<std::optional<Stage>> stageByName;
  for (const NameId name : snapshot.names()) stageByName.push_back(stageMarkedBy(snapshot.name(name)));
  std::map<OpId, Stage> functions;
  for (const OpId op : snapshot.ops()) {
    const std::optional<Stage> stage = stageByName[indexOf(snapshot.op(op).name)];
    if (!stage) continue;
    OpId function = snapshot.op(op).parent;
    while (function != OpId::None && !snapshot.name(function).ends_with("func"))
      function = snapshot.op(function).parent;
    if (function != OpId::None) functions[function] = std::max(functions[function], *stage);
  }
  // The bodies of kernels are no schedules, though they may allocate.
  std::erase_if(functions, [&](const auto& entry) {
    const OpId module = snapshot.op(entry.first).parent;
    return entry.second == Stage::Bufferized && module != OpId::None && symbolOf(snapshot, module) == "VPU.SW";
  });
  return functions;
}

} // namespace

bool mayHoldSchedule(std::string_view text, Stage earliest) {
  return mentions(text, "VPURT.Task") || (earliest <= Stage::Async && mentions(text, "async.execute")) ||
         (earliest == Stage::Bufferized && mentions(text, "CMX") && mentions(text, "memref"));
}

std::vector<Schedule> readSchedules(const SnapshotPtr& snapshot, const Target& fallback, const std::stop_token& stop) {
  std::vector<Schedule> schedules;
  std::map<OpId, Declarations> declarationsByModule;
  for (const auto [function, stage] : findFunctions(*snapshot)) {
    // A kernel is the body of a task, whatever scratch buffers it has.
    if (stage == Stage::Bufferized && findAttribute(*snapshot, function, engineAttribute)) continue;
    const auto [declared, isNew] = declarationsByModule.try_emplace(snapshot->op(function).parent);
    if (isNew) declared->second = declarationsAt(*snapshot, function);
    Schedule& schedule = schedules.emplace_back();
    schedule.snapshot = snapshot;
    schedule.function = function;
    schedule.name = symbolOf(*snapshot, function);
    schedule.stage = stage;
    schedule.barriersPending = findAttribute(*snapshot, function, barriersPendingAttribute).has_value();
    schedule.addressesPending = findAttribute(*snapshot, function, addressesPendingAttribute).has_value();
    schedule.target = declared->second.resolve(fallback);
    ScheduleReader(schedule, stop).read(declared->second);
    if (schedule.tasks.empty() && stage == Stage::Bufferized) schedules.pop_back();
  }
  return schedules;
}

} // namespace irscope::npu
