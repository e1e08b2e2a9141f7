/* The hosts' cards. They shrink until all fit round the edge, and say less as they do. */
#include "charts/network.h"

#include "charts/tasks.h"

#include <glib/gi18n.h>

#define WIDEST_CARD 200
#define NARROWEST_CARD 3
/* The least heights for three rows, and for two. A smaller card is a chip that fills as its slots work. */
#define FULL_HEIGHT 58
#define BRIEF_HEIGHT 28
#define AMOUNT_WIDTH 52

typedef struct {
    double width, height;
    int top, right, bottom, left; /* How many cards there are on each side. */
} Ring;

typedef struct {
    ThArea name, traits, slots, memory, gauge; /* What there is no room for has no height. */
} Rows;

static double card_height(double width)
{
    return width >= 80 ? fmax(width * 0.42, FULL_HEIGHT + 4) : width >= 44 ? BRIEF_HEIGHT + 6 : width;
}

static bool try_ring(Ring *ring, ThArea room, int n, double width)
{
    double height = card_height(width), gap = CLAMP(width / 12, 1, 12);
    int across = (int)((room.width + gap) / (width + gap));
    int down = (int)((room.height - 2 * height - gap) / (height + gap));
    int in_rows = n == 2 ? 0 : MIN(n, 2 * across), in_sides = n - in_rows;
    bool fits_across = in_sides == 0 || room.width - 2 * width >= room.width * 0.34;
    /* The links give up more of the height to let a card keep its third row than to let it grow. */
    double share_for_links = height == FULL_HEIGHT + 4 ? 0.25 : 0.4;

    *ring = (Ring){width, height, (in_rows + 1) / 2, (in_sides + 1) / 2, in_rows / 2, in_sides / 2};
    if (n == 1)
        return width <= room.width && height + 3 * TH_LINE <= room.height;
    if (n == 2)
        return fits_across && height <= room.height;
    return fits_across && ring->right <= MAX(down, 0) &&
           room.height - 2 * height >= room.height * share_for_links;
}

static void add_card(ThNetworkView *self, const Ring *ring, double x, double y, ThSpot facing)
{
    ThArea area = {x, y, ring->width, ring->height};
    ThSpot centre = th_area_centre(area);
    double length = hypot(facing.x, facing.y);
    ThHostCard card = {
        area,
        {centre.x + facing.x * (ring->width / 2 + 1), centre.y + facing.y * (ring->height / 2 + 1)},
        {facing.x / length, facing.y / length},
        0.7 * (facing.x == 0   ? ring->width
               : facing.y == 0 ? ring->height
                               : 0),
    };

    g_array_append_val(self->cards, card);
}

/* `sense` is 1 for the top, which runs to the right, and -1 for the bottom. */
static void add_row(ThNetworkView *self, const Ring *ring, ThArea room, int count, int sense)
{
    double y = sense > 0 ? room.y : room.y + room.height - ring->height;

    for (int i = 0; i < count; i++) {
        double along = count == 1 ? 0.5 : (sense > 0 ? i : count - 1 - i) / (count - 1.0);
        /* A card with a column beside it has only its corner to the middle. */
        int inward = along == 0 && ring->left > 0 ? 1 : along == 1 && ring->right > 0 ? -1 : 0;
        add_card(self, ring, room.x + along * (room.width - ring->width), y, (ThSpot){inward, sense});
    }
}

/* `sense` is 1 for the right, which runs down, and -1 for the left. */
static void add_column(ThNetworkView *self, const Ring *ring, ThArea room, int count, int sense)
{
    double x = sense > 0 ? room.x + room.width - ring->width : room.x;

    for (int i = 0; i < count; i++) {
        double along = (sense > 0 ? i + 1 : count - i) / (count + 1.0);
        add_card(self, ring, x, room.y + along * (room.height - ring->height), (ThSpot){-sense, 0});
    }
}

void th_network_place_hosts(ThNetworkView *self, ThArea room)
{
    const ThTrace *trace = self->base.chart.watch->trace;
    int n = (int)trace->hosts->len, width = WIDEST_CARD;
    double excess = fmax(room.width - fmax(1.7 * room.height, 4 * WIDEST_CARD), 0);
    Ring ring;

    room = (ThArea){room.x + excess / 2, room.y, room.width - excess, room.height};
    while (!try_ring(&ring, room, n, width) && width > NARROWEST_CARD)
        width--;

    self->middle = (ThSpot){room.width - 2 * ring.width, room.height - 2 * ring.height};
    g_array_set_size(self->cards, 0);
    if (n == 1) {
        add_card(self, &ring, room.x + (room.width - ring.width) / 2,
                 room.y + (room.height - ring.height - 2 * TH_LINE) / 2, (ThSpot){0, 1});
    } else if (n == 2) {
        add_column(self, &ring, room, 1, -1);
        add_column(self, &ring, room, 1, 1);
    } else {
        add_row(self, &ring, room, ring.top, 1);
        add_column(self, &ring, room, ring.right, 1);
        add_row(self, &ring, room, ring.bottom, -1);
        add_column(self, &ring, room, ring.left, -1);
    }

    self->speeds_differ = th_speeds_differ(trace);
    self->most_memory = 1;
    for (int host = 0; host < n; host++)
        self->most_memory = fmax(self->most_memory, (double)th_host_peak_memory(trace, host));
}

static ThArea card_area(const ThNetworkView *self, int host)
{
    return g_array_index(self->cards, ThHostCard, host).area;
}

int th_network_host_at(ThChart *chart, ThSpot spot)
{
    const ThNetworkView *self = TH_NETWORK_VIEW(chart);

    for (int host = 0; host < (int)self->cards->len; host++)
        if (th_area_contains(th_area_inset(card_area(self, host), -1), spot))
            return host;
    return TH_NONE;
}

static double card_radius(ThArea card)
{
    return fmin(card.height / 6, 9);
}

static bool is_chip(ThArea card)
{
    return card.height < BRIEF_HEIGHT || card.width == card.height;
}

static Rows lay_out_rows(ThArea card)
{
    bool is_full = card.height >= FULL_HEIGHT;
    ThArea inner = th_area_inset(card, is_full ? card.height / 10 : 4);
    double x = inner.x, width = inner.width, bottom = inner.y + inner.height;

    if (!is_full)
        return (Rows){.name = {x, inner.y - 2, width, TH_LINE},
                      .traits = {x, inner.y - 2, width, TH_LINE},
                      .slots = {x, bottom - 13, width, 8},
                      .gauge = {x, bottom - 3, width, 3}};

    double line = inner.height / 3;
    return (Rows){
        .name = {x, inner.y - 2, width, line},
        .traits = {x, inner.y - 1, width, line},
        .slots = {x, inner.y + line, width, line + 1},
        .memory = {x, bottom - line + 1, width, line - 2},
        .gauge = {x, bottom - 1, width, 3},
    };
}

static GdkRGBA trough_colour(const ThColors *colors)
{
    return th_mix(&colors->card, &colors->text, 0.1F);
}

/* As much of its architecture and speed as fits in `room`. */
static void write_traits(const ThNetworkView *self, const ThPen *pen, const ThTraceHost *host, ThArea row,
                         double room)
{
    g_autofree char *speed = self->speeds_differ && host->slots > 0 ? th_name_speed(host->speed) : NULL;
    g_autofree char *both = speed ? g_strdup_printf("%s · %s", host->architecture, speed) : NULL;
    g_autofree char *routed =
        host->route[0] ? g_strdup_printf("%s · %s", both ? both : host->architecture, host->route) : NULL;
    const char *choices[] = {routed, host->route[0] ? host->route : NULL, both, speed, host->architecture};

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i] && th_pen_measure(pen, TH_FONT_SMALL, choices[i]) <= room) {
            th_pen_write(pen, TH_FONT_SMALL, choices[i], row, 1, pen->colors->dim);
            return;
        }
}

static void draw_card(ThNetworkView *self, const ThPen *pen, int host)
{
    const ThTraceHost *record = th_trace_host(self->base.chart.watch->trace, host);
    ThArea card = card_area(self, host);
    Rows rows = lay_out_rows(card);
    bool is_selected = self->base.chart.watch->focus.host == host;
    GdkRGBA colour = th_host_colour(self->base.chart.watch, host);

    if (is_selected)
        th_pen_fill(pen, th_area_inset(card, -3), card_radius(card) + 3, th_faded(&colour, 0.4F));
    th_pen_fill(pen, card, card_radius(card), pen->colors->card);
    cairo_set_dash(pen->cr, (double[]){6, 3}, record->route[0] ? 2 : 0, 0);
    th_pen_outline(pen, card, card_radius(card), colour, card.height >= FULL_HEIGHT ? 2 : 1);
    cairo_set_dash(pen->cr, NULL, 0, 0);
    if (is_chip(card))
        return;

    bool is_bold =
        card.height >= FULL_HEIGHT && th_pen_measure(pen, TH_FONT_TITLE, record->name) <= rows.name.width;
    ThFont font = is_bold ? TH_FONT_TITLE : TH_FONT_SMALL;
    double spare = rows.name.width - th_pen_measure(pen, font, record->name) - 4;

    th_pen_write(pen, font, record->name, rows.name, 0, pen->colors->text);
    write_traits(self, pen, record, rows.traits, spare);
    if (rows.memory.height > 0 &&
        rows.memory.width >= th_pen_measure(pen, TH_FONT_SMALL, _("Memory")) + AMOUNT_WIDTH)
        th_pen_write(pen, TH_FONT_SMALL, _("Memory"), rows.memory, 0, pen->colors->dim);
    th_pen_fill(pen, rows.gauge, 2, trough_colour(pen->colors));
}

void th_network_draw_cards(ThNetworkView *self, const ThPen *pen)
{
    for (int host = 0; host < (int)self->cards->len; host++)
        draw_card(self, pen, host);
}

static void draw_vacant_slot(const ThWatch *watch, const ThPen *pen, int lane, ThArea pip)
{
    const ThTraceLane *record = th_trace_lane(watch->trace, lane);
    bool is_halted = th_halted_task_at(watch->trace, lane, watch->cursor) != TH_NONE;
    GdkRGBA halted = th_state_colour(pen->colors, TH_STATE_HALTED);
    const char *word = is_halted                                               ? _("halted")
                       : th_trace_host(watch->trace, record->host)->slots == 0 ? _("local only")
                       : record->is_local                                      ? _("local")
                                                                               : _("idle");

    th_pen_fill(pen, pip, 3,
                is_halted ? th_mix(&pen->colors->card, &halted, 0.35F) : trough_colour(pen->colors));
    if (pip.height >= TH_LINE - 3 && th_pen_measure(pen, TH_FONT_SMALL, word) + 4 <= pip.width)
        th_pen_write(pen, TH_FONT_SMALL, word, pip, 0.5, is_halted ? pen->colors->text : pen->colors->dim);
}

static void draw_slots(const ThWatch *watch, const ThPen *pen, const ThTraceHost *host, ThArea row)
{
    double gap = row.width / host->n_lanes >= 8 ? 2 : row.width / host->n_lanes >= 3;
    double pitch = (row.width + gap) / host->n_lanes;

    for (int i = 0; i < host->n_lanes; i++) {
        ThArea pip = {row.x + i * pitch, row.y, pitch - gap, row.height};
        int task = th_lane_task_at(watch->trace, host->first_lane + i, watch->cursor);
        if (task != TH_NONE)
            th_draw_task(pen, watch, task, pip, th_watch_task_matches(watch, task));
        else
            draw_vacant_slot(watch, pen, host->first_lane + i, pip);
    }
}

static void draw_memory(ThNetworkView *self, const ThPen *pen, int host, Rows rows)
{
    double bytes =
        (double)th_host_memory(self->base.chart.watch->trace, host, self->base.chart.watch->cursor);

    int64_t on_disk = th_host_disk(self->base.chart.watch->trace, host, self->base.chart.watch->cursor);

    rows.gauge.width *= bytes / self->most_memory;
    th_pen_fill(pen, rows.gauge, 2, th_host_colour(self->base.chart.watch, host));
    if (rows.memory.height > 0) {
        g_autofree char *amount = th_name_amount(bytes);
        g_autofree char *spilled = th_name_amount((double)on_disk);
        g_autofree char *both = on_disk > 0 ? g_strdup_printf(_("%s + %s on disk"), amount, spilled) : NULL;
        th_pen_write(pen, TH_FONT_SMALL, both ? both : amount, rows.memory, 1, pen->colors->text);
    }
}

static void draw_chip(const ThWatch *watch, const ThPen *pen, int host, ThArea card)
{
    const ThTraceHost *record = th_trace_host(watch->trace, host);
    const char *name = th_short_host_name(watch->trace, host);
    ThArea level = card;
    int busy = 0;

    for (int i = 0; i < record->n_lanes; i++)
        busy += th_lane_task_at(watch->trace, record->first_lane + i, watch->cursor) != TH_NONE;
    level.height *= fmin((double)busy / MAX(record->slots, 1), 1);
    level.y += card.height - level.height;
    th_pen_fill(pen, level, card_radius(card), th_faded_host(watch, host, 0.6F));
    if (card.width >= th_pen_measure(pen, TH_FONT_SMALL, "00") + 2 &&
        card.width >= th_pen_measure(pen, TH_FONT_SMALL, name))
        th_pen_write(pen, TH_FONT_SMALL, name, card, 0.5, pen->colors->text);
}

static void draw_loss(const ThPen *pen, ThArea card)
{
    GdkRGBA error = pen->colors->error;

    if (is_chip(card)) {
        th_draw_failure(pen, th_area_centre(card), card.width / 2);
        return;
    }
    Rows rows = lay_out_rows(card);
    ThArea notice = rows.slots;
    notice.height = rows.gauge.y + rows.gauge.height + 1 - notice.y;
    th_pen_outline(pen, card, card_radius(card), error, 2);
    th_pen_fill(pen, notice, 2, error);
    th_pen_write(pen, TH_FONT_SMALL, _("Lost"), notice, 0.5, pen->colors->background);
}

static void draw_absence(const ThPen *pen, ThArea card)
{
    th_pen_fill(pen, th_area_inset(card, -1), card_radius(card), th_faded(&pen->colors->background, 0.6F));
    if (!is_chip(card))
        th_pen_write(pen, TH_FONT_SMALL, _("No job"), lay_out_rows(card).slots, 0.5, pen->colors->dim);
}

void th_network_draw_activity(ThNetworkView *self, const ThPen *pen)
{
    const ThWatch *watch = self->base.chart.watch;

    for (int host = 0; host < (int)self->cards->len; host++) {
        ThArea card = card_area(self, host);
        if (th_host_is_lost(watch->trace, host, watch->cursor)) {
            draw_loss(pen, card);
        } else if (th_host_is_away(watch->trace, host, watch->cursor)) {
            draw_absence(pen, card);
        } else if (is_chip(card)) {
            draw_chip(watch, pen, host, card);
        } else {
            Rows rows = lay_out_rows(card);
            draw_slots(watch, pen, th_trace_host(watch->trace, host), rows.slots);
            draw_memory(self, pen, host, rows);
        }
        if (!th_chart_host_matches(&self->base.chart, host))
            th_pen_fill(pen, card, card_radius(card) - 1, th_faded(&pen->colors->background, 0.5F));
    }
}
