#include "app/session/Notebook.h"

namespace irscope {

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
  std::vector<Annotation> kept = m_annotations;
  for (Annotation& each : kept) {
    if (each.step <= last) continue;
    const std::string subject = each.op ? each.op->name + " at step " : "step ";
    const std::string origin = "(on " + subject + std::to_string(indexOf(each.step)) + " of an earlier run)";
    each = {.kind = each.kind, .text = each.text.empty() ? origin : each.text + " " + origin, .step = last};
  }
  if (kept != m_annotations) reset(std::move(kept));
}

} // namespace irscope
