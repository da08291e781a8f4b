#pragma once

#include "views/text/TextDocument.h"

#include <QString>

#include <map>

namespace irscope {

/// IR as HTML, coloured as in the window. The text may be of any size; what is written stays within a budget.
class HtmlListing {
public:
  /// Lists as much of the document's main side as fits, starting with the rows around `wanted`.
  HtmlListing(TextDocumentPtr document, std::span<const TextPlace> wanted);

  /// The rules that give the classes of spans their colours.
  static QString styleSheet();

  /// A link to the place, such as "#L12"; empty if its row is not listed.
  QString linkTo(TextPlace place) const;
  QString listing() const;
  /// The first rows of the op at the place, or else its row.
  QString excerpt(TextPlace place) const;
  /// The changes side by side, with some context.
  QString diff() const;

private:
  QString code(Side side, std::uint32_t row, bool marksDifferences) const;
  QString line(Side side, std::uint32_t row, const QString& id) const;

  TextDocumentPtr m_document;
  Side m_side;
  std::map<std::uint32_t, QString> m_listed; ///< By row.
};

} // namespace irscope
