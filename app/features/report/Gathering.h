#pragma once

#include "ir_model/notes/Annotation.h"
#include "ir_model/report/Redactor.h"
#include "pass_runner/client/runs/Run.h"
#include "views/report/Report.h"

namespace irscope {

struct ReportRequest {
  TracePtr trace;
  StepId step = StepId::Input;
  std::vector<Annotation> annotations;
  std::string target; ///< For IR that declares none; may be empty.
  std::string description;
  Disclosure disclosure;
  std::optional<RunSettings> savedSettings; ///< How the trace was made, if it is a run that is no longer live.
};

/// Reads, checks and draws, so not for the GUI thread. What cannot be had is named in the report. After a stop
/// request the result is incomplete.
Report gatherReport(const ReportRequest& request, const std::stop_token& stop = {});

} // namespace irscope
