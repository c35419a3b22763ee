"""Prints, as JSON, what SQLAlchemy finds in the shop at the address in the argument."""

import json
import sys

import sqlalchemy

engine = sqlalchemy.create_engine(sys.argv[1])
inspector = sqlalchemy.inspect(engine)
sales = sqlalchemy.Table("sales", sqlalchemy.MetaData(), schema="DEFAULT", autoload_with=engine)
select = sqlalchemy.select([sales.c.dt, sqlalchemy.func.sum(sales.c.amount)]).group_by(sales.c.dt)
day, revenue = engine.execute(select.order_by(sales.c.dt)).first()
found = {
    "schemas": inspector.get_schema_names(),
    "tables": inspector.get_table_names("DEFAULT"),
    "types": {column.name: str(column.type) for column in sales.columns},
    "first": [day.isoformat(), float(revenue)],
}
print(json.dumps(found))
