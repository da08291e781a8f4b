#pragma once

#include "ir_model/graph/Dataflow.h"

#include <QWidget>

class QAction;
class QComboBox;
class QLabel;
class QLineEdit;

namespace irscope {

class Canvas;

/// A canvas for graphs, below the controls that say which graph to draw.
class DataflowPane : public QWidget {
  Q_OBJECT

public:
  struct Choices {
    bool isControlFlow = false;
    Reach reach = Reach::Everything;
    bool showsConstants = false;
    bool groupsLayers = true;
    bool showsChanges = false;
    bool runsDown = false;
  };

  explicit DataflowPane(QWidget* parent = nullptr);

  Canvas& canvas() const { return *m_canvas; }
  Choices choices() const;
  /// Emits choicesChanged().
  void choose(bool isControlFlow, Reach reach);
  void setStatus(const QString& text);
  void setCanShowChanges(bool can);

Q_SIGNALS:
  void choicesChanged();
  void moreRequested();
  void searchRequested(const QString& text);
  void shown();

protected:
  void showEvent(QShowEvent* event) override;

private:
  Canvas* m_canvas;
  QComboBox* m_subject;
  QLabel* m_status;
  QAction *m_constants, *m_layers, *m_changes, *m_down;
};

} // namespace irscope
