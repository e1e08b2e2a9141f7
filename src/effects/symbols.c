/* Reading an object file's symbols with libelf. */
#include "effects/symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static ThSymbolKind kind_of(Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    size_t names;

    if (symbol->st_shndx == SHN_UNDEF)
        return TH_SYMBOL_UNDEFINED;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || elf_getshdrstrndx(elf, &names) != 0)
        return TH_SYMBOL_ZEROED;
    if (section.sh_flags & SHF_EXECINSTR || GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
        return TH_SYMBOL_FUNCTION;
    /* Constants that hold addresses can be written only while they are loaded. */
    const char *name = elf_strptr(elf, names, section.sh_name);
    if (!(section.sh_flags & SHF_WRITE) || (name && g_str_has_prefix(name, ".data.rel.ro")))
        return TH_SYMBOL_CONSTANT;
    return section.sh_type == SHT_NOBITS ? TH_SYMBOL_ZEROED : TH_SYMBOL_INITIALISED;
}

static void read_table(Elf *elf, Elf_Scn *table, const GElf_Shdr *header, GHashTable *symbols)
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;

    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (!name || !name[0] || GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            continue;
        ThObjectSymbol found = {kind_of(elf, &symbol), GELF_ST_BIND(symbol.st_info) == STB_LOCAL};
        g_hash_table_insert(symbols, g_strdup(name), g_memdup2(&found, sizeof found));
    }
}

GHashTable *th_read_symbols(const char *object)
{
    GHashTable *symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int file = open(object, O_RDONLY | O_CLOEXEC);
    GElf_Shdr header;

    if (file < 0)
        return symbols;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_table(elf, section, &header, symbols);
    }
    elf_end(elf);
    close(file);
    return symbols;
}
