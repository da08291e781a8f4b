#include "app/session/Notebook.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope {
namespace {

/// Makes the annotations after `last` into notes on the step `home`, each saying where it was.
std::vector<Annotation> moveToStep(std::vector<Annotation> annotations, StepId last, StepId home, const char* whose) {
  for (Annotation& each : annotations) {
    if (each.step <= last) continue;
    const std::string origin =
        llvm::formatv("(on {0}step {1} of {2})", each.op ? each.op->name + " at " : "", indexOf(each.step), whose);
    each = {.kind = each.kind, .text = each.text.empty() ? origin : each.text + " " + origin, .step = home};
  }
  return annotations;
}

} // namespace

class Notebook::Edit : public QUndoCommand {
public:
  Edit(const QString& what, Notebook& notebook, std::vector<Annotation> other)
      : QUndoCommand(what), m_notebook(notebook), m_other(std::move(other)) {}

  void undo() override { redo(); }
  void redo() override {
    std::swap(m_notebook.m_annotations, m_other);
    Q_EMIT m_notebook.changed();
  }

private:
  Notebook& m_notebook;
  std::vector<Annotation> m_other;
};

void Notebook::edit(const QString& what, std::vector<Annotation> annotations) {
  m_history.push(new Edit(what, *this, std::move(annotations)));
}

void Notebook::reset(std::vector<Annotation> annotations) {
  m_history.clear();
  m_annotations = std::move(annotations);
  Q_EMIT changed();
}

void Notebook::dropStepsAfter(StepId last) {
  std::vector<Annotation> kept = moveToStep(m_annotations, last, last, "an earlier run");
  if (kept != m_annotations) reset(std::move(kept));
}

void Notebook::beginDetour(StepId lastShared) {
  endDetour();
  m_detourAfter = lastShared;
  std::vector<Annotation> kept;
  for (const Annotation& each : m_annotations) (each.step > lastShared ? m_setAside : kept).push_back(each);
  reset(std::move(kept));
}

void Notebook::endDetour() {
  if (!m_detourAfter) return;
  std::vector<Annotation> all = lastingAnnotations();
  m_detourAfter.reset();
  m_setAside.clear();
  reset(std::move(all));
}

std::vector<Annotation> Notebook::lastingAnnotations() const {
  if (!m_detourAfter) return m_annotations;
  std::vector<Annotation> all =
      moveToStep(m_annotations, *m_detourAfter, idAt<StepId>(indexOf(*m_detourAfter) + 1), "this pass's rewrites");
  all.insert(all.end(), m_setAside.begin(), m_setAside.end());
  return all;
}

} // namespace irscope
