/* A function in the dump looks like this. A variable's name ends in "D." and a number, as those of types and
 * members do; a register's ends in "_" and a number.
 *
 *     ;; Function scale (scale_, funcdef_no=0, …)
 *     voidD.27 scaleD.4255 (real(kind=8)D.18 & restrict xD.4257)
 *     {
 *       static real(kind=8)D.18 qD.4277[4] [value-expr: blk_D.4275.qD.4273];
 *     ;;   basic block 2, loop depth 0
 *       _1 = blk_D.4275.qD.4273[0];
 *       *x_3(D) = _1;
 *     ;;    succ:       EXIT
 *     } */
#include "effects/gimple.h"

#include "effects/symbols.h"

#define EXIT_BLOCK (-1)

typedef struct {
    ThGimple *gimple;
    GHashTable *symbols;
    ThGimpleFunction *function;
    GPtrArray *parameters; /* Their names, interned. */
    GHashTable *locals;    /* Their numbers. */
    GHashTable *members;   /* From the number of a member of a COMMON block to a Member. */
    GHashTable *blocks;    /* From GCC's number to ours. */
    bool lists_successors;
    int unit;
} Reader;

typedef struct {
    int block, bytes, alignment;
} Member;

typedef struct {
    const char *start, *end;
    const char *name_end; /* Before its number. */
    int number;
    bool is_register, is_member;
} Token;

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$' || character == '.';
}

static int number_at(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static const char *skip_digits(const char *text)
{
    return text + strspn(text, "0123456789");
}

static bool scan_name(const char *start, Token *token)
{
    const char *next = start;

    for (; is_name_character(*next); next++) {
        const char *end = next[0] == 'D' && next[1] == '.' ? skip_digits(next + 2) : next;
        if (end > next + 2 && (*end == '.' || !is_name_character(*end))) {
            *token = (Token){start, end, next, number_at(next + 2)};
            return true;
        }
    }
    const char *mark = memrchr(start, '_', (size_t)(next - start));
    *token = (Token){start, next, mark, .is_register = true};
    return mark && mark + 1 < next && skip_digits(mark + 1) == next;
}

/* Goes on from `token->end`, past numbers, keywords and the bounds of array types. */
static bool next_token(Token *token, const char *end)
{
    for (const char *next = token->end; next < end;) {
        bool is_member = (next[0] == '.' && next == token->end && token->start) ||
                         g_str_has_prefix(next, "->") || g_str_has_prefix(next, "].");
        next += !is_member ? 0 : *next == '.' ? 1 : 2;
        if (*next == '[' && *skip_digits(next + 1) == ':') {
            next = strchrnul(next, ']');
        } else if (!is_name_character(*next)) {
            next += next < end;
        } else if (scan_name(next, token) && !g_ascii_isdigit(*next)) {
            token->is_member = is_member;
            return true;
        } else {
            next = token->end;
            token->start = NULL;
        }
    }
    return false;
}

static const char *intern_until(const char *start, const char *end)
{
    g_autofree char *text = g_strndup(start, (gsize)(end - start));
    return g_intern_string(text);
}

/* Returns NULL for a name that is no symbol, or a constant's. */
static const char *find_symbol(const Reader *reader, const char *name)
{
    const ThObjectSymbol *symbol = g_hash_table_lookup(reader->symbols, name);
    g_autofree char *qualified =
        symbol && symbol->is_local ? g_strdup_printf("%s@%d", name, reader->gimple->n_sources) : NULL;

    return !symbol || symbol->kind == TH_SYMBOL_CONSTANT ? NULL
                                                         : g_intern_string(qualified ? qualified : name);
}

static void lay_out_member(const Reader *reader, int number, ThMemory *memory)
{
    const Member *wanted = g_hash_table_lookup(reader->members, GINT_TO_POINTER(number));
    int first = number;

    /* The members of a block are numbered in their order. */
    for (const Member *before; wanted &&
                               (before = g_hash_table_lookup(reader->members, GINT_TO_POINTER(first - 1))) &&
                               before->block == wanted->block;)
        first--;
    for (int i = first; wanted && i <= number; i++) {
        const Member *member = g_hash_table_lookup(reader->members, GINT_TO_POINTER(i));
        memory->start = (memory->end + member->alignment - 1) / member->alignment * member->alignment;
        memory->end = (int)MIN((gint64)memory->start + member->bytes, G_MAXINT / 2);
    }
}

static bool resolve(const Reader *reader, const Token *token, const Token *member, ThGimpleName *mention)
{
    const char *name = intern_until(token->start, token->name_end);
    ThMemory memory = {TH_MEMORY_ARGUMENT};
    guint position = 0;
    bool is_parameter = g_ptr_array_find(reader->parameters, name, &position);

    mention->member = member ? intern_until(member->start, member->name_end) : g_intern_static_string("");
    memory.start = (int)position;
    if (token->is_register) {
        mention->holder = intern_until(token->start, token->end);
        mention->memory =
            is_parameter && g_str_has_prefix(token->end, "(D)") ? th_memory_intern(memory) : NULL;
        return true;
    }
    if (g_hash_table_contains(reader->locals, GINT_TO_POINTER(token->number))) {
        mention->memory = th_memory_intern((ThMemory){TH_MEMORY_LOCAL, .start = token->number});
        return true;
    }
    memory = (ThMemory){TH_MEMORY_STATIC, find_symbol(reader, name), mention->member};
    if (member)
        lay_out_member(reader, member->number, &memory);
    mention->memory = memory.name ? th_memory_intern(memory) : NULL;
    return memory.name != NULL;
}

static bool contains(const char *start, const char *end, const char *text)
{
    return g_strstr_len(start, end - start, text) != NULL;
}

/* "*p_1", "(*p_1)[i_2]", "p_1->f", "MEM[(int *)p_1]", "a[i_2]" and "a" are accesses, unless "&" is first. */
static bool is_access(const Token *token, const char *start, const char *end)
{
    if (*start == '&')
        return false;
    if (contains(start, token->start, "MEM"))
        return true;
    if (!token->is_register)
        return token->start == start || token->start[-1] != '&';
    return (token->start > start && token->start[-1] == '*') || contains(token->end, end, "->");
}

static GArray *read_expression(const Reader *reader, const char *start, const char *end)
{
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(ThGimpleName));

    start += strspn(start, " ");
    for (Token token = {.end = start}; next_token(&token, end);) {
        Token next = token;
        ThGimpleName mention = {0};
        bool has_member = !token.is_member && next_token(&next, end) && next.is_member;
        if (token.is_member || !resolve(reader, &token, has_member ? &next : NULL, &mention))
            continue;
        mention.is_access = mentions->len == 0 && is_access(&token, start, end);
        mention.is_element = contains(token.end, end, "[") || (token.is_register && mention.is_access);
        g_array_append_val(mentions, mention);
    }
    return mentions;
}

/* The next comma or closing bracket of a list. */
static const char *end_of_item(const char *next)
{
    for (int depth = 0; *next && (depth > 0 || (*next != ',' && *next != ')')); next++)
        depth += (*next == '(' || *next == '[') - (*next == ')' || *next == ']');
    return next;
}

static void read_call(Reader *reader, ThGimpleStatement *statement, const char *callee, const char *arguments)
{
    Token token = {.end = callee};
    const char *name = next_token(&token, arguments) && !token.is_register
                           ? intern_until(token.start, token.name_end)
                           : NULL;

    statement->kind = TH_GIMPLE_CALL;
    statement->callee = name && find_symbol(reader, name) ? find_symbol(reader, name) : name;
    statement->unit = reader->unit;
    for (const char *item = arguments + 1; *item && *item != ')';) {
        const char *end = end_of_item(item);
        g_ptr_array_add(statement->operands, read_expression(reader, item, end));
        item = end + (*end == ',');
    }
}

static void blank_out_strings(char *line)
{
    for (char *next = line; (next = strchr(next, '"'));) {
        for (next++; *next && *next != '"'; next++) {
            if (*next == '\\' && next[1])
                *next++ = ' ';
            *next = ' ';
        }
        next += *next != '\0';
    }
}

static void read_statement(Reader *reader, char *line)
{
    ThGimpleStatement statement = {TH_GIMPLE_ASSIGN, reader->function->n_blocks - 1};
    const char *start = line + strspn(line, " #"), *end = line + strlen(line);

    blank_out_strings(line);
    bool is_branch = g_str_has_prefix(start, "if (") || g_str_has_prefix(start, "switch (");
    const char *equals = is_branch ? NULL : strstr(start, " =");
    const char *value = equals ? strchrnul(equals + 1, ' ') + (equals[2] != '\0') : start;
    const char *bracket = value + strcspn(value, " ");
    if (g_str_has_prefix(start, "DEBUG") || g_str_has_prefix(start, "goto ") || strstr(start, "{CLOBBER") ||
        value >= end)
        return;

    statement.target = equals ? read_expression(reader, start, equals) : NULL;
    statement.operands = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (equals && contains(start, equals, "_parm.") && contains(start, equals, ".unitD."))
        reader->unit = g_ascii_isdigit(*value) ? number_at(value) : -1;
    if (!is_branch && *value != '(' && g_str_has_prefix(bracket, " (") &&
        !g_str_has_prefix(start, "return")) {
        read_call(reader, &statement, value, bracket + 1);
    } else {
        statement.kind = is_branch                           ? TH_GIMPLE_BRANCH
                         : g_str_has_prefix(start, "return") ? TH_GIMPLE_RETURN
                         : g_str_has_prefix(value, "PHI <")  ? TH_GIMPLE_MERGE
                                                             : TH_GIMPLE_ASSIGN;
        g_ptr_array_add(statement.operands, read_expression(reader, value, end));
    }
    g_array_append_val(reader->function->statements, statement);
}

/* What a declaration declares is its last name outside brackets. */
static bool find_declared(const char *start, const char *end, Token *declared)
{
    int depth = 0;

    declared->start = NULL;
    for (Token token = {.end = start}; next_token(&token, end); start = token.end) {
        for (; start < token.start; start++)
            depth += (*start == '[') - (*start == ']');
        if (depth == 0)
            *declared = token;
    }
    return declared->start && !declared->is_register;
}

static void read_parameters(Reader *reader, const char *line)
{
    const char *list = line + strlen(line);

    for (int depth = 0; list > line && (depth += (list[-1] == ')') - (list[-1] == '(')) > 0;)
        list--;
    g_ptr_array_set_size(reader->parameters, 0);
    for (const char *end; *list && *list != ')'; list = end + (*end == ',')) {
        Token name;
        end = end_of_item(list);
        g_ptr_array_add(reader->parameters, find_declared(list, end, &name)
                                                ? (char *)intern_until(name.start, name.name_end)
                                                : NULL);
    }
}

/* "static real(kind=8)D.18 qD.4277[4][2] [value-expr: blk_D.4275.qD.4273];" */
static void read_member(Reader *reader, const char *line, const char *expression)
{
    const char *kind = strstr(line, "(kind=");
    Member member = {.alignment = kind ? MAX(number_at(kind + strlen("(kind=")), 1) : 1};
    Token token = {.end = expression};
    gint64 bytes = (gint64)member.alignment * (strstr(line, " complex(") ? 2 : 1);

    for (const char *next = line; (next = strchr(next, '[')) < expression; next++) {
        const char *extent = *skip_digits(next + 1) == ':' ? skip_digits(next + 1) : next;
        bytes = MIN(bytes * MAX(number_at(extent + 1), 1), G_MAXINT / 2);
    }
    if (!next_token(&token, expression + strlen(expression)))
        return;
    member.block = token.number;
    member.bytes = (int)bytes;
    if (next_token(&token, expression + strlen(expression)) && token.is_member)
        g_hash_table_insert(reader->members, GINT_TO_POINTER(token.number),
                            g_memdup2(&member, sizeof member));
}

static void read_declaration(Reader *reader, const char *line)
{
    const char *expression = strstr(line, "[value-expr: ");
    bool is_static = g_str_has_prefix(line, "  static ") || g_str_has_prefix(line, "  extern ");
    Token name;

    if (is_static && expression)
        read_member(reader, line, expression);
    else if (!is_static && find_declared(line, line + strlen(line), &name))
        g_hash_table_add(reader->locals, GINT_TO_POINTER(name.number));
}

static void read_flow(Reader *reader, const char *note)
{
    ThGimpleFunction *function = reader->function;

    note += strspn(note, "; ");
    if (g_str_has_prefix(note, "basic block ")) {
        g_hash_table_insert(reader->blocks, GINT_TO_POINTER(number_at(note + strlen("basic block "))),
                            GINT_TO_POINTER(function->n_blocks++));
        reader->lists_successors = false;
    } else if (g_str_has_prefix(note, "succ:")) {
        note += strspn(note, "suc: ");
        reader->lists_successors = true;
    }
    ThGimpleEdge edge = {function->n_blocks - 1,
                         g_str_has_prefix(note, "EXIT") ? EXIT_BLOCK : number_at(note)};
    if (reader->lists_successors && edge.to != 0)
        g_array_append_val(function->edges, edge);
}

static void clear_statement(void *data)
{
    ThGimpleStatement *statement = data;

    g_clear_pointer(&statement->target, g_array_unref);
    g_ptr_array_unref(statement->operands);
}

static void free_function(void *data)
{
    ThGimpleFunction *function = data;

    g_array_unref(function->statements);
    g_array_unref(function->edges);
    g_free(function);
}

static void begin_function(Reader *reader, const char *line, const char *name_end)
{
    const char *start = g_strrstr_len(line, name_end - line, " (") + strlen(" (");
    const char *name = intern_until(start + (*start == '*'), name_end);
    ThGimpleFunction *function = reader->function = g_new(ThGimpleFunction, 1);

    *function = (ThGimpleFunction){find_symbol(reader, name) ? find_symbol(reader, name) : name,
                                   g_array_new(FALSE, FALSE, sizeof(ThGimpleStatement)),
                                   g_array_new(FALSE, FALSE, sizeof(ThGimpleEdge))};
    g_array_set_clear_func(function->statements, clear_statement);
    g_hash_table_insert(reader->gimple->functions, (char *)function->name, function);
    g_hash_table_remove_all(reader->locals);
    g_hash_table_remove_all(reader->members);
    g_hash_table_remove_all(reader->blocks);
    reader->lists_successors = false;
}

static void end_function(Reader *reader)
{
    ThGimpleFunction *function = g_steal_pointer(&reader->function);

    for (guint i = 0; i < function->edges->len; i++) {
        int *to = &g_array_index(function->edges, ThGimpleEdge, i).to;
        *to = *to == EXIT_BLOCK ? function->n_blocks
                                : GPOINTER_TO_INT(g_hash_table_lookup(reader->blocks, GINT_TO_POINTER(*to)));
    }
}

static void read_line(Reader *reader, char *line)
{
    const char *name_end = g_str_has_prefix(line, ";; Function ") ? strstr(line, ", funcdef_no=") : NULL;

    if (name_end)
        begin_function(reader, line, name_end);
    else if (!reader->function)
        return;
    else if (line[0] == '}')
        end_function(reader);
    else if (line[0] == ';')
        read_flow(reader, line);
    else if (line[0] == ' ' && reader->function->n_blocks > 0)
        read_statement(reader, line);
    else if (line[0] == ' ')
        read_declaration(reader, line);
    else if (g_str_has_suffix(line, ")"))
        read_parameters(reader, line);
}

/* Returns whether any is a function. */
static bool note_symbols(const Reader *reader)
{
    bool has_functions = false;
    GHashTableIter symbols;
    void *name, *symbol;

    for (g_hash_table_iter_init(&symbols, reader->symbols);
         g_hash_table_iter_next(&symbols, &name, &symbol);) {
        ThSymbolKind kind = ((const ThObjectSymbol *)symbol)->kind;
        has_functions |= kind == TH_SYMBOL_FUNCTION;
        if (kind >= TH_SYMBOL_INITIALISED)
            g_hash_table_add(kind == TH_SYMBOL_ZEROED ? reader->gimple->zeroed : reader->gimple->initialised,
                             (char *)find_symbol(reader, name));
    }
    return has_functions;
}

bool th_gimple_read(ThGimple *gimple, const char *dump, const char *object)
{
    g_autoptr(GHashTable) symbols = th_read_symbols(object);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new();
    g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) blocks = g_hash_table_new(NULL, NULL);
    Reader reader = {gimple, symbols, NULL, parameters, locals, members, blocks, .unit = -1};
    g_autofree char *text = NULL;

    gimple->n_sources++;
    bool has_functions = note_symbols(&reader);
    if (!g_file_get_contents(dump, &text, NULL, NULL) || !text[0])
        return !has_functions;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        read_line(&reader, line);
    if (reader.function)
        end_function(&reader);
    return true;
}

ThGimple *th_gimple_new(void)
{
    ThGimple *gimple = g_new(ThGimple, 1);

    *gimple = (ThGimple){g_hash_table_new_full(NULL, NULL, NULL, free_function), g_hash_table_new(NULL, NULL),
                         g_hash_table_new(NULL, NULL)};
    return gimple;
}

void th_gimple_free(ThGimple *gimple)
{
    g_hash_table_unref(gimple->functions);
    g_hash_table_unref(gimple->initialised);
    g_hash_table_unref(gimple->zeroed);
    g_free(gimple);
}
