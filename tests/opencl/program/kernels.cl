struct settings {
    char sign;
    int step;
};

kernel void add(global int *x, int n)
{
    x[get_global_id(0)] += n;
}

kernel void blend(global const int *from, global int *to)
{
    to[get_global_id(0)] = to[get_global_id(0)] * 31 + from[get_global_id(0)] + 1;
}

kernel void mirror(global int *x, local int *tile)
{
    tile[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void configured(global int *x, global int *absent, struct settings settings, int3 terms)
{
    x[get_global_id(0)] += settings.sign * settings.step + terms.x + terms.z + (absent != 0);
}

kernel void through_table(global const ulong *table, int n)
{
    ((global int *)table[0])[get_global_id(0)] += n;
}

kernel void poke(global int *x, long index)
{
    x[index] += 1;
}

kernel void divide(global float *x, float by)
{
    x[get_global_id(0)] = (x[get_global_id(0)] + (get_global_id(0) != 77)) / (get_global_id(0) == 77 ? by : 2);
}

/* On a CPU device, `secret` is host memory that no recorder sees: equal inputs, another result. */
kernel void unreliable(global int *x, int number, ulong secret)
{
    bool wrong = secret && *(global const int *)secret == number && get_global_id(0) == 5;
    x[get_global_id(0)] += number + wrong;
}
