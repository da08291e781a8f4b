#include "views/notes/NotesPane.h"

#include "views/support/Strings.h"

#include <QtWidgets>

namespace irscope {
namespace {

QString subjectOf(const Annotation& annotation) {
  QString step = annotation.step == StepId::Input ? "the input" : QString("step %1").arg(indexOf(annotation.step));
  if (!annotation.op) return step;
  const QString source = annotation.source ? toQString(annotation.source->name) + " → " : "";
  return source + toQString(annotation.op->name) + ", " + step;
}

} // namespace

NotesPane::NotesPane(QWidget* parent) : QListWidget(parent) {
  setWordWrap(true);
  setSpacing(2);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setContextMenuPolicy(Qt::ActionsContextMenu);
  const auto addCommand = [this](const QString& text, Qt::Key key, void (NotesPane::*signal)(int)) {
    QAction* action = addAction(text, key, this, [this, signal] {
      if (currentRow() >= 0) (this->*signal)(currentRow());
    });
    action->setShortcutContext(Qt::WidgetShortcut);
  };
  addCommand("Edit…", Qt::Key_F2, &NotesPane::editRequested);
  addCommand("Remove", Qt::Key_Delete, &NotesPane::removeRequested);
  for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated})
    connect(this, signal, this, [this](QListWidgetItem* item) { Q_EMIT showRequested(row(item)); });
}

void NotesPane::setAnnotations(std::span<const Annotation> annotations) {
  constexpr const char* kinds[] = {"Note on ", "Highlight on ", "Bookmark on "};
  const int current = currentRow();
  clear();
  for (const Annotation& each : annotations)
    addItem(kinds[static_cast<int>(each.kind)] + subjectOf(each) +
            (each.text.empty() ? "" : "\n" + toQString(each.text)));
  setCurrentRow(std::min(current, count() - 1));
}

void NotesPane::paintEvent(QPaintEvent* event) {
  QListWidget::paintEvent(event);
  if (count() > 0) return;
  QPainter painter(viewport());
  painter.setPen(palette().color(QPalette::PlaceholderText));
  painter.drawText(
      viewport()->rect().adjusted(12, 12, -12, -12), Qt::AlignCenter | Qt::TextWordWrap,
      "No notes yet. Select an op, task or buffer, then press N for a note, H to highlight or B to bookmark it.");
}

std::optional<QString> askForNoteText(QWidget* parent, const Annotation& annotation) {
  QDialog dialog(parent);
  dialog.setObjectName("note-dialog");
  dialog.setWindowTitle("Note");
  dialog.resize(460, 190);
  auto* subject = new QLabel("On " + subjectOf(annotation) + ". Ctrl+Enter saves.");
  subject->setTextFormat(Qt::PlainText);
  auto* editor = new QPlainTextEdit(toQString(annotation.text));
  editor->setAccessibleName("Text of the note");
  editor->setTabChangesFocus(true);
  editor->moveCursor(QTextCursor::End);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  dialog.addAction("Save", Qt::CTRL | Qt::Key_Return, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  auto* layout = new QVBoxLayout(&dialog);
  for (QWidget* part : std::initializer_list<QWidget*>{subject, editor, buttons}) layout->addWidget(part);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  return editor->toPlainText().trimmed();
}

} // namespace irscope
