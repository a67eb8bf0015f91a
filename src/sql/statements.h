// The binders of the statements that change tables, views and indexes.
#pragma once

#include "sql/binder.h"
#include "sql/clauses.h"

namespace swathe::binding {

// definitions.cc
BoundStatement bind_statement(Context& context, const ast::CreateTable& create);
BoundStatement bind_statement(Context& context, const ast::CreateView& create);
BoundStatement bind_statement(Context& context, const ast::CreateIndex& create);
BoundStatement bind_statement(Context& context, const ast::Drop& drop);
BoundStatement bind_statement(Context& context, const ast::Truncate& truncate);
BoundStatement bind_statement(Context& context, const ast::Maintain& maintain);

// alter.cc
/// The statement has one action.
BoundStatement bind_statement(Context& context, const ast::Alter& alter);

// insert.cc
BoundStatement bind_statement(Context& context, const ast::Insert& insert);

// update.cc
BoundStatement bind_statement(Context& context, const ast::Update& update);
BoundStatement bind_statement(Context& context, const ast::Delete& removal);

}  // namespace swathe::binding
