/* The five-point Laplacian, negated, on some rows of an m by m grid. `p` has one more row at either end. */
void laplace(int rows, int m, const double p[rows + 2][m], double q[rows][m])
{
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < m; j++) {
            double left = j > 0 ? p[i + 1][j - 1] : 0;
            double right = j < m - 1 ? p[i + 1][j + 1] : 0;
            q[i][j] = 4 * p[i + 1][j] - p[i][j] - p[i + 2][j] - left - right;
        }
    }
}

void redirect(int n, double beta, const double r[n], double p[n])
{
    for (int i = 0; i < n; i++)
        p[i] = r[i] + beta * p[i];
}
