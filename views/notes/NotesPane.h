#pragma once

#include "ir_model/notes/Annotation.h"

#include <QListWidget>

namespace irscope {

/// Lists every annotation of the trace. Signals name one by its position in the list given.
class NotesPane : public QListWidget {
  Q_OBJECT

public:
  explicit NotesPane(QWidget* parent = nullptr);
  void setAnnotations(std::span<const Annotation> annotations);

Q_SIGNALS:
  void showRequested(int index);
  void editRequested(int index);
  void removeRequested(int index);

protected:
  void paintEvent(QPaintEvent* event) override;
};

/// Lets the user write the text of an annotation. Empty if they cancel.
std::optional<QString> askForNoteText(QWidget* parent, const Annotation& annotation);

} // namespace irscope
