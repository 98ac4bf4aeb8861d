# Each visible value is a plot, which the test draws.
d <- tibble(
  a = c(1, 2, 3, 4, 5, 6, 7, 8), b = c(2.5, 1, 4, 3, 7, 5, 9, 8), g = c("u", "v", "u", "w", "v", "u", "w", "v"),
  h = c("p", "q", "p", "q", "p", "q", "p", "q"), .pred = c(1, 2, NA, 4, 5, 6, 7, 9), `in` = c(8, 7, 6, 5, 4, 3, 2, 1)
)
theme_set(theme_plex())
colors <- c(u = "gray50", v = "tomato3", w = "midnightblue")
d %>% ggplot(aes(log10(a), .pred - `in`, colour = g, shape = h)) +
  geom_point(cex = 2, show.legend = TRUE) + # the observations
  geom_abline(lty = 2, col = "gray80", linewidth = 1.5) +
  geom_hline(yintercept = c(0, 1), linetype = "longdash") +
  scale_colour_manual(values = colors, name = NULL) +
  scale_shape_manual(values = c(1, 17), guide = "none") +
  scale_y_continuous(labels = scales::percent, limits = c(NA, 10), expand = expansion(mult = c(0, 0.1))) +
  facet_wrap(~h, scales = "free_y", labeller = label_both) +
  theme(legend.position = c(0.8, 0.2), axis.text.x = element_text(angle = 45, hjust = 1, face = "bold"))
ggplot(d, aes(a, b, color = .pred > 4)) + geom_point() + geom_smooth(method = lm, formula = y ~ poly(x, 2), se = FALSE, color = 2) +
  scale_x_log10(labels = label_dollar(), breaks = c(1, 5)) + scale_color_viridis_d(option = "A", end = 0.8) +
  guides(color = guide_legend(override.aes = list(size = 4), title = "High"))
ggplot(d, aes(a, b)) + geom_smooth() + geom_text(aes(label = g), size = 3, hjust = 0, fontface = "italic") +
  annotate("rect", xmin = 1, xmax = 2, ymin = -Inf, ymax = Inf, alpha = 0.2, fill = alpha("green", 0.5)) +
  annotate("text", x = 3, y = 3, label = "note") + expand_limits(y = 0) + xlim(0, NA) + ggtitle("From $1 to $5") +
  geom_point(data = . %>% filter(a > 6), aes(fill = b), pch = 21) + scale_fill_distiller(palette = "RdBu") +
  theme_bw(14) + theme(panel.grid.minor = element_blank(), plot.margin = margin(1, 1, 1, 1))
d %>% count(g, h) %>% ggplot(aes(n, fct_reorder(g, n), fill = h)) + geom_col(position = position_dodge(0.9)) +
  geom_vline(xintercept = 1) + scale_x_continuous(labels = comma, breaks = scales::pretty_breaks(3)) +
  scale_fill_brewer(palette = "Set1") + labs(x = "Rows", y = NULL) + facet_grid(h ~ .)
ggplot(d, aes(b)) + geom_histogram(aes(y = ..density..)) + geom_density(aes(color = "smooth")) + facet_grid(cols = vars(h))
ggplot(d, aes(g, b)) + geom_boxplot(outlier.shape = NA) + geom_jitter(width = 0.1) +
  stat_summary(fun = mean, geom = "point", color = "red") + scale_x_discrete(labels = c(u = "U", v = "V", w = "W"), limits = rev)
ggplot(d, aes(b, g, xmin = b - 1, xmax = b + 1)) + geom_errorbar(width = 0.2) + geom_point(aes(size = a, color = b)) +
  scale_size(range = c(1, 4), trans = "log10") + scale_color_gradient2(low = "blue4", midpoint = 4, oob = scales::squish) +
  scale_x_continuous(labels = function(x) x * 2, minor_breaks = NULL) + coord_cartesian(xlim = c(0, 9))
first <- ggplot(d, aes(y = g)) + geom_bar()
second <- ggplot(d) + geom_line(aes(a, b)) + lims(y = c(0, 10)) + scale_x_continuous(labels = NULL, breaks = NULL)
(first + second) / second & theme_minimal()
first + second + plot_layout(ncol = 1)
update_geom_defaults("rect", list(fill = "midnightblue", alpha = 0.8))
d %>% ggplot(aes(b, reorder_within(g, b, h))) + geom_boxplot() + scale_y_reordered() + facet_wrap(vars(h), scales = "free_y") + theme_company()
draw <- function(data, column, name) ggplot(data, aes({{ column }}, .data[[name]])) + geom_col()
draw(d, g, ".pred")
ggplot(d, aes(a, b)) + geom_point() + geom_smooth(method = "lm", formula = y ~ splines::ns(x, df = 3)) + stat_function(fun = sqrt)
ggplot(d, aes(a, as.numeric(h == "p"))) + geom_smooth(method = "glm", method.args = list(family = "binomial"))
plot(d$a, d$b, type = "b", col = "gray20", pch = 19, main = "Trend")
hist(d$b, col = "gold2")
boxplot(b ~ g, data = d)
tree <- decision_tree(mode = "regression", min_n = 2) %>% fit(b ~ a, d)
tree %>% extract_fit_engine() %>% rpart.plot(roundint = FALSE)
vip(tree, aesthetics = list(fill = "gray30", alpha = 0.8))
