/* An XML file of ours, in and out. */
#pragma once

#include "model/element.h"

#define TH_MAX_FILE_BYTES ((gsize)64 << 20)

typedef struct {
    char *path; /* As the user gave it. */
    ThElement *root;
    char *after; /* Comments after the root. */
    bool crlf;
} ThDocument;

/* These fail only on what is not XML, or is past a limit. Whether it makes sense is for the checkers. */
ThDocument *th_document_load(const char *path, GError **error);
ThDocument *th_document_parse(const char *path, const char *bytes, gsize length, GError **error);

void th_document_free(ThDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThDocument, th_document_free)

/* Always in UTF-8. The elements take the line numbers that they have in the result. */
char *th_document_to_string(ThDocument *document);

void th_append_escaped(GString *markup, const char *text, gsize length, bool in_attribute);

/* The contents of a file that is within the limit, with a NUL after them. It may be a pipe. */
char *th_read_file(const char *path, gsize *length, GError **error);
