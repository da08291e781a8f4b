#pragma once

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/reader/Reader.h"
#include "tests/support/Logs.h"

#include <llvm/ADT/StringExtras.h>

namespace irscope::test {

/// Writes a schedule, one task to a line. Barriers are named "a", "b" and so on by the caller.
class ScheduleText {
public:
  /// Opens the module; `declarations` go before the function.
  explicit ScheduleText(std::string_view architecture = "NPU37XX", std::string_view declarations = "")
      : m_head(architecture.empty()
                   ? "module {"
                   : "module attributes {config.arch = #config.arch_kind<" + std::string(architecture) + ">} {") {
    m_head += std::string(declarations) + "\n  func.func @main() {\n";
  }

  /// Returns the operand, as "%0 : type".
  std::string buffer(const std::string& place, const std::string& type) {
    const std::string name = "%" + std::to_string(m_values++);
    m_buffers += name + " = VPURT.DeclareBuffer " + place + " -> " + type + "\n";
    return name + " : " + type;
  }
  std::string cmx(std::uint64_t address, std::uint64_t size, int tile = 0) {
    return buffer(llvm::formatv("<CMX_NN> [{0}] <{1}>", tile, address),
                  llvm::formatv("memref<{0}xui8, [@CMX_NN, {1}]>", size, tile));
  }
  std::string constant() { return buffer("<Constant> [0] <0>", "memref<64xui8>"); }

  void barrier(const std::string& name, std::optional<int> id = {}, const std::string& attributes = "") {
    m_buffers += "%" + name + " = VPURT." +
                 (id ? "ConfigureBarrier<" + std::to_string(*id) + "> " : "DeclareVirtualBarrier ") + attributes +
                 " -> !VPURT.Barrier\n";
  }

  /// `barriers` is "a b > c": the waits, and after ">" the updates.
  void task(llvm::StringRef barriers, const std::string& body) {
    const auto [waits, updates] = barriers.split('>');
    m_tasks += "VPURT.Task" + clause("waits", waits) + clause("updates", updates) + " { " + body + " }\n";
  }
  void dma(llvm::StringRef barriers, int port, const std::string& from, const std::string& to,
           const std::string& attributes = "") {
    task(barriers, "VPUIP.NNDMA <{" + attributes + "port = " + std::to_string(port) + " : i64}> inputs(" + from +
                       ") outputs(" + to + ")");
  }
  void kernel(llvm::StringRef barriers, int tile, const std::string& from, const std::string& to, int list = 0) {
    task(barriers, "VPUIP.SW.Kernel @VPU.SW::@relu inputs(" + from + ") outputs(" + to + ") on tile " +
                       std::to_string(tile) + " list " + std::to_string(list));
  }
  void dpu(llvm::StringRef barriers, int tile, const std::string& from, const std::string& to, int variants = 1) {
    std::string body = "VPUIP.NCEClusterTask input(" + from + ") outputs(" + to + ") variants : {\n";
    for (int variant = 0; variant < variants; ++variant)
      body += "DPUTask {cluster_id = " + std::to_string(tile) + " : i64}\n";
    task(barriers, body + "} PPE : {}");
  }

  std::string text() const { return m_head + m_buffers + m_tasks + "    return\n  }\n}\n"; }

private:
  static std::string clause(const std::string& keyword, llvm::StringRef names) {
    llvm::SmallVector<llvm::StringRef> parts;
    names.split(parts, ' ', -1, false);
    return parts.empty() ? "" : " " + keyword + "(%" + llvm::join(parts, ", %") + " : !VPURT.Barrier)";
  }

  std::string m_head, m_buffers, m_tasks;
  int m_values = 0;
};

/// The one schedule of a text that reads without errors.
inline npu::CheckedSchedulePtr checked(std::string text, const npu::Target& fallback = {},
                                       npu::CheckOptions options = {}) {
  const npu::AnalysisPtr analysis = npu::analyse(readMlir(std::move(text)), fallback, options);
  if (analysis->snapshot->hasErrors()) FAIL(analysis->snapshot->diagnostics().front().message);
  if (analysis->schedules.size() != 1) FAIL("expected one schedule");
  return analysis->schedules.front();
}

/// "error race, warning unchecked"; advice is left out unless asked for.
inline std::string findingsOf(const npu::CheckedSchedule& schedule, Severity mildest = Severity::Warning) {
  std::vector<std::string> names;
  for (const npu::Finding& finding : schedule.findings)
    if (finding.severity <= mildest)
      names.push_back(llvm::formatv("{0} {1}", nameOf(finding.severity), nameOf(finding.kind)));
  return llvm::join(names, ", ");
}

inline std::string findingsOf(const ScheduleText& text) { return findingsOf(*checked(text.text())); }

/// Checks a schedule as it would be with the plan's barriers. They take the function for their declaration.
inline std::unique_ptr<npu::CheckedSchedule> applied(npu::Schedule schedule, npu::TaskGraph plan) {
  for (npu::Barrier& barrier : plan.barriers) barrier.op = schedule.function;
  static_cast<npu::TaskGraph&>(schedule) = std::move(plan);
  schedule.barriersPending = false;
  return std::make_unique<npu::CheckedSchedule>(std::move(schedule), npu::CheckOptions(), std::stop_token());
}

} // namespace irscope::test
