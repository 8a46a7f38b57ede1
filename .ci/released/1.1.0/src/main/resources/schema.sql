create table orders (id bigint primary key, placed_at timestamp default current_timestamp);
create table order_numbers (latest bigint not null);
insert into order_numbers values (0);
