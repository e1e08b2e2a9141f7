/* A port is a place where a step takes a value in or gives one out. Ports are derived from the text of the
 * calls, which need not be sound. */
#pragma once

#include "editing/calls.h"
#include "language/parser.h"

typedef enum {
    TH_PORT_ARGUMENT,   /* All that a node passes for an arg, or the place of its result. */
    TH_PORT_OPERAND,    /* A section within one of a node's expressions. */
    TH_PORT_TERMINAL,   /* An input or an output of the program. */
    TH_PORT_HEADER,     /* A section that a block's range, test or variables read. */
    TH_PORT_INDEX,      /* A block's. */
    TH_PORT_TURN_START, /* A variable as a turn of a loop gets it, */
    TH_PORT_TURN_END,   /* and as the turn hands it on. */
    TH_PORT_REDUCTION,  /* It takes the parts, and gives their total. */
} ThPortKind;

typedef struct ThPort ThPort;

struct ThPort {
    ThPortKind kind;
    bool is_written;
    ThElement *step;        /* For a terminal, the graph. */
    ThElement *declaration; /* NULL while the port is open: nothing that exists is passed there. */
    char *section;
    const char *type;
    int rank;

    const ThElement *arg; /* The routine's arg that it is, or is within; or NULL. */
    int position;         /* That arg's, or TH_RESULT. */
    const ThSyntax *syntax;
    const char *text; /* Which the syntax is of. */
    ThPort *way_in;   /* For a value that passes through a block's edge: where it comes in. */
};

typedef struct {
    GHashTable *by_step;      /* Of GPtrArray: a step's ports, or the graph's terminals. */
    GHashTable *declarations; /* From the syntax of each name to what declares it. */
    GHashTable *ranges;       /* From a block to the ThParse of its range. */
    GPtrArray *parses;
    GHashTable *written;  /* The declarations that some step writes. */
    GHashTable *mentions; /* From a step to a GPtrArray of the declarations that its own text names. */
} ThPorts;

/* An `inout` arg has two. A scalar that no step writes has none, since it is the same all through a call's
 * life, and neither has a constant or an index. The graph's last two terminals are open: they stand for an
 * input and an output that are yet to be declared. */
ThPorts *th_ports_new(ThElement *graph);
void th_ports_free(ThPorts *ports);

/* Never NULL. */
const GPtrArray *th_ports_of(const ThPorts *ports, const ThElement *step);
/* Whether the step's own text names it, be that in a port or in an arg that has none. */
bool th_ports_mention(const ThPorts *ports, const ThElement *step, const ThElement *declaration);
/* A pair of ports on a block, through which all of a variable passes. Returns the written one. */
ThPort *th_ports_add_passage(ThPorts *ports, ThPortKind kind, ThElement *block, ThElement *declaration);

/* What `thence run --probe` calls it: its arg's name, or "result". */
const char *th_port_name(const ThPort *port);
/* These also know a reduction's part and a block's index. The type is empty if there is none. */
int th_declared_rank(const ThElement *declaration);
const char *th_declared_type(const ThElement *declaration);

/* overlap.c. False only if the subscripts show that two ports on one variable share no element. */
bool th_ports_may_overlap(const ThPorts *ports, const ThPort *one, const ThPort *other);
