/* The layers of network.c, as one kernel each and as several. */
#define WIDTH 128

float squash(float x, float slope)
{
    return x / (1 + exp(-slope * x));
}

__kernel void multiply(__global float *y, __global const float *x, __global const float *weights)
{
    size_t row = get_global_id(0) / WIDTH, column = get_global_id(0) % WIDTH;
    float sum = 0;
    for (int i = 0; i < WIDTH; i++)
        sum += x[row * WIDTH + i] * weights[i * WIDTH + column];
    y[get_global_id(0)] = sum;
}

__kernel void add_bias(__global float *y, __global const float *bias)
{
    y[get_global_id(0)] += bias[get_global_id(0) % WIDTH];
}

__kernel void activate(__global float *y, __global const float *x)
{
    y[get_global_id(0)] = squash(x[get_global_id(0)], 1);
}

/* It adds from the other end. */
__kernel void layer(__global float *y, __global const float *x, __global const float *weights,
                    __global const float *bias, float slope)
{
    size_t row = get_global_id(0) / WIDTH, column = get_global_id(0) % WIDTH;
    float sum = bias[column];
    for (int i = WIDTH - 1; i >= 0; i--)
        sum += x[row * WIDTH + i] * weights[i * WIDTH + column];
    y[get_global_id(0)] = squash(sum, slope);
}

__kernel void mean_row(__global float *mean, __global const float *x, float rows)
{
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += x[row * WIDTH + get_global_id(0)];
    mean[get_global_id(0)] = sum / rows;
}
