#include "ir_model/npu/order/ChromeTrace.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

namespace irscope::npu {
namespace {

const char* categoryOf(Engine engine) {
  switch (engine) {
  case Engine::Dma: return "DMA";
  case Engine::Dpu: return "DPU";
  case Engine::Shave: return "SW";
  case Engine::M2i: return "M2I";
  case Engine::Other: break;
  }
  return "other";
}

std::string validUtf8(std::string text) { return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text); }

class TraceWriter {
public:
  TraceWriter(const Schedule& schedule, const Timeline& timeline, llvm::raw_ostream& out)
      : m_schedule(schedule), m_timeline(timeline), m_json(out),
        m_megahertz(timeline.inCycles ? schedule.target.megahertz : std::nullopt) {}

  void write() {
    m_json.object([&] {
      m_json.attributeArray("traceEvents", [&] {
        const char* const axis = m_megahertz           ? "estimated time"
                                 : m_timeline.inCycles ? "1 µs is one cycle"
                                                       : "logical order: 1 µs is one step, not time";
        writeName("process_name", 0, "@" + m_schedule.name + " (" + axis + ")");
        for (const auto [index, queue] : llvm::enumerate(m_schedule.queues)) writeQueue(queue, index);
        writeCounter("Live barriers", "barriers", liveBarriers(m_timeline));
        for (const auto [index, memory] : llvm::enumerate(m_schedule.memories))
          if (memory.kind == MemoryKind::Cmx)
            writeCounter(memory.name, "bytes", memoryPressure(m_schedule, m_timeline, idAt<MemoryId>(index)));
      });
    });
  }

private:
  static constexpr std::uint32_t tracksPerQueue = 1000;

  double microseconds(std::uint64_t time) const { return double(time) / m_megahertz.value_or(1); }

  void writeName(const char* kind, std::uint64_t track, const std::string& name) {
    m_json.value(llvm::json::Object{{"name", kind},
                                    {"ph", "M"},
                                    {"pid", 1},
                                    {"tid", track},
                                    {"args", llvm::json::Object{{"name", validUtf8(name)}}}});
  }

  /// Slices of one track must not overlap, so tasks that do in cycles go on further tracks.
  void writeQueue(const Queue& queue, std::uint64_t index) {
    std::vector<TaskId> tasks = queue.tasks;
    std::ranges::stable_sort(tasks, {}, [&](TaskId task) { return m_timeline.tasks[indexOf(task)].begin; });
    std::vector<std::uint64_t> freeFrom;
    for (const TaskId task : tasks) {
      const Period period = m_timeline.tasks[indexOf(task)];
      const auto free = llvm::find_if(freeFrom, [&](std::uint64_t time) { return time <= period.begin; });
      const std::size_t row = std::min<std::size_t>(free - freeFrom.begin(), tracksPerQueue - 1);
      const std::uint64_t track = (index + 1) * tracksPerQueue + row;
      if (row == freeFrom.size()) {
        freeFrom.push_back(0);
        writeName("thread_name", track, queue.name);
      }
      freeFrom[row] = period.end;
      writeTask(task, track);
    }
  }

  void writeTask(TaskId id, std::uint64_t track) {
    const Task& task = m_schedule.task(id);
    const Period period = m_timeline.tasks[indexOf(id)];
    const std::string layer = m_schedule.layerOf(id);
    m_json.object([&] {
      m_json.attribute("name", validUtf8(m_schedule.kindOf(id) + (layer.empty() ? "" : " " + layer)));
      m_json.attribute("cat", categoryOf(m_schedule.queueOf(id).engine));
      m_json.attribute("ph", "X");
      m_json.attribute("ts", microseconds(period.begin));
      m_json.attribute("dur", microseconds(period.end - period.begin));
      m_json.attribute("pid", 1);
      m_json.attribute("tid", track);
      m_json.attributeObject("args", [&] {
        m_json.attribute("task", indexOf(id));
        m_json.attribute("line", m_schedule.snapshot->line(task.op));
        writeBarriers("waits", task.waits);
        writeBarriers("updates", task.updates);
      });
    });
  }

  void writeBarriers(const char* key, llvm::ArrayRef<BarrierId> barriers) {
    m_json.attributeArray(key, [&] {
      for (const BarrierId barrier : barriers) m_json.value(indexOf(barrier));
    });
  }

  void writeCounter(const std::string& name, const char* unit, const std::vector<Sample>& samples) {
    for (const Sample sample : samples)
      m_json.object([&] {
        m_json.attribute("name", name);
        m_json.attribute("ph", "C");
        m_json.attribute("pid", 1);
        m_json.attribute("ts", microseconds(sample.time));
        m_json.attributeObject("args", [&] { m_json.attribute(unit, sample.value); });
      });
  }

  const Schedule& m_schedule;
  const Timeline& m_timeline;
  llvm::json::OStream m_json;
  std::optional<std::uint32_t> m_megahertz;
};

} // namespace

void writeChromeTrace(const Schedule& schedule, const Timeline& timeline, llvm::raw_ostream& out) {
  TraceWriter(schedule, timeline, out).write();
}

} // namespace irscope::npu
