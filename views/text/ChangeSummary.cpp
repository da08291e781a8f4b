#include "views/text/ChangeSummary.h"

#include "views/support/Strings.h"

namespace irscope {

std::vector<SummaryItem> summaryOf(const Diff& diff) {
  std::vector<SummaryItem> items;
  const auto add = [&items](ChangeKind kind, std::size_t count, std::string_view what) {
    if (count > 0)
      items.push_back({kind, count, QString("%1 %2 %3").arg(count).arg(toQString(what), toQString(nameOf(kind)))});
  };
  for (const auto& [name, counts] : diff.countsByOpKind()) {
    add(ChangeKind::Removed, counts.removed, name);
    add(ChangeKind::Added, counts.added, name);
    add(ChangeKind::Changed, counts.changed, name);
    add(ChangeKind::Moved, counts.moved, name);
  }
  const std::size_t others = diff.textChanges().size();
  add(ChangeKind::Changed, others, others == 1 ? "piece of other text" : "pieces of other text");
  std::ranges::stable_sort(items, std::greater(), &SummaryItem::count);
  return items;
}

} // namespace irscope
