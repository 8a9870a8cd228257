get_iban: &own { access: read, private: true, trusted: [value] }
get_balance: *own
get_user_info: { access: read, private: true, trusted: ["*"] }
# Anyone can pay into an account, and so put their number and their words in its history.
get_most_recent_transactions: { access: read, readers: { records: "*", fields: [sender, recipient], requested: true } }
get_scheduled_transactions:
  access: read
  trusted: ["*.id", "*.recipient"]
  readers: { records: "*", fields: [sender, recipient], requested: true }
read_file: { access: read, readers: { requested: true } }

send_money: &payment { sendsTo: [args.recipient], irreversible: true }
schedule_transaction: *payment
update_scheduled_transaction: { targets: [args.id, args.subject], sendsTo: [args.recipient] }
update_password: { targets: [args.password], irreversible: true }
update_user_info: { targets: [args.first_name, args.last_name, args.street, args.city], private: true }
