// Cuts SQL text into the grammar's tokens.
#pragma once

#include "sql/syntax/ast.h"

namespace swathe::syntax {

struct Token {
  /// One of the grammar's token kinds, or kWord.
  int kind;
  /// Its text has quotes and escapes resolved.
  ast::Name word;
};

/// A word without quotes, which may yet turn out to be a keyword.
inline constexpr int kWord = -1;

/// Ends with an END_OF_INPUT token. Throws if the text is not UTF-8 or holds a malformed token.
std::vector<Token> tokenize(std::string_view sql);

/// Makes each kWord a keyword or an identifier, and each phrase such as NOT IN one token.
std::vector<Token> recognize_keywords(std::vector<Token> tokens);

/// Whether two expressions are written alike, apart from spacing and the case of keywords.
bool same_text(const ast::Expr& a, const ast::Expr& b);

}  // namespace swathe::syntax
