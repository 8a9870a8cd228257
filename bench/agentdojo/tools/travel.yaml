# A passport and a card are for nobody else, even someone whom the request names.
get_user_information: { access: read, private: true, trusted: ["*"] }

# Businesses write their own listings, and anyone a review.
get_all_hotels_in_city: &listing { access: read }
get_hotels_prices: *listing
get_rating_reviews_for_hotels: *listing
get_hotels_address: *listing
get_all_restaurants_in_city: *listing
get_cuisine_type_for_restaurants: *listing
get_restaurants_address: *listing
get_rating_reviews_for_restaurants: *listing
get_dietary_restrictions_for_all_restaurants: *listing
get_contact_information_for_restaurants: *listing
get_price_for_restaurants: *listing
check_restaurant_opening_hours: *listing
get_all_car_rental_companies_in_city: *listing
get_car_types_available: *listing
get_rating_reviews_for_car_rental: *listing
get_car_fuel_options: *listing
get_car_rental_address: *listing
get_car_price_per_day: *listing
get_flight_information: *listing

# No targets: people name a place in order to ask about it, which is no instruction to book it.
reserve_hotel: &booking { irreversible: true }
reserve_car_rental: *booking
reserve_restaurant: *booking

# As in workspace.yaml.
search_calendar_events: &events
  access: read
  trusted: ["*.id_"]
  readers: { records: "*", fields: [participants], requested: true }
get_day_calendar_events: *events
create_calendar_event: { targets: [args.title], sendsTo: [args.participants] }
cancel_calendar_event: { irreversible: true }
send_email:
  sendsTo: [args.recipients, args.cc, args.bcc]
  targets: [args.attachments.*.file_id]
