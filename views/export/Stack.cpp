#include "views/export/Stack.h"

namespace irscope {
namespace {

constexpr double headingHeight = 30;

class StackPicture final : public Picture {
public:
  void add(const QString& heading, const Sheet& sheet) {
    const QMarginsF gutters = sheet.picture->gutters();
    const QRectF pixels(QPointF(gutters.left(), m_bounds.height() + headingHeight + gutters.top()), plotSizeOf(sheet));
    m_panels.push_back(
        {(QStringList(heading) + sheet.facts.mid(1) + QStringList(coverageOf(sheet))).join("   ").trimmed(),
         sheet.picture,
         {partOf(sheet), pixels}});
    m_bounds = m_bounds.united({QPointF(), pixels.marginsAdded(gutters).bottomRight()});
  }

  QRectF bounds() const override { return m_bounds; }

  void paint(const PaintRequest& request) const override {
    request.surface.push(request.view.pixels, request.view.transform());
    for (const Panel& panel : m_panels) {
      const QRectF frame = panel.view.pixels.marginsAdded(panel.picture->gutters());
      const TextStyle style{request.theme.text, 12, true};
      request.surface.text({0, frame.top() - 11}, elided(panel.heading, style, m_bounds.width()), style);
      request.surface.push(frame);
      panel.picture->paint({request.surface, request.theme, panel.view, request.selected});
      request.surface.pop();
    }
    request.surface.pop();
  }

  std::vector<LegendEntry> legend() const override {
    std::vector<LegendEntry> all;
    for (const Panel& panel : m_panels)
      for (const LegendEntry& entry : panel.picture->legend())
        if (std::ranges::find(all, entry.text, &LegendEntry::text) == all.end()) all.push_back(entry);
    return all;
  }

  std::optional<QRectF> locate(const Subject& subject) const override {
    for (const Panel& panel : m_panels)
      if (const std::optional<QRectF> place = panel.picture->locate(subject);
          place && place->intersects(panel.view.scene))
        return panel.view.map(*place);
    return std::nullopt;
  }

private:
  struct Panel {
    QString heading;
    PicturePtr picture;
    Viewport view;
  };

  std::vector<Panel> m_panels;
  QRectF m_bounds;
};

} // namespace

Sheet stacked(const QString& upperHeading, const Sheet& upper, const QString& lowerHeading, const Sheet& lower) {
  auto picture = std::make_shared<StackPicture>();
  picture->add(upperHeading, upper);
  picture->add(lowerHeading, lower);
  Sheet sheet{std::move(picture), lower.title, lower.facts.mid(0, 1), upper.marks};
  llvm::append_range(sheet.marks.notes, lower.marks.notes);
  return sheet;
}

} // namespace irscope
